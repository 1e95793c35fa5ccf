// Command karpenter is real Karpenter with its kwok provider. Karpenter's own command for that
// serves metrics and probes on every interface and has no flag against it; this one serves neither.
package main

import (
	"context"
	"log"
	"time"

	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	kwok "sigs.k8s.io/karpenter/kwok/cloudprovider"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/controllers"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
	"sigs.k8s.io/karpenter/pkg/operator"
)

func main() {
	ctrl.NewManager = func(config *rest.Config, options manager.Options) (manager.Manager, error) {
		options.Metrics.BindAddress, options.HealthProbeBindAddress = "0", "0"
		return manager.New(config, options)
	}
	ctx, karpenter := operator.NewOperator()
	machines, err := kwok.ConstructInstanceTypes(ctx)
	if err != nil {
		log.Fatalf("list kwok's instance types: %v", err)
	}
	client, clock := unhurried{karpenter.GetClient()}, karpenter.Clock
	provider := kwok.NewCloudProvider(ctx, client, machines)
	all := controllers.NewControllers(ctx, karpenter.Manager, clock, client, karpenter.EventRecorder,
		provider, provider, state.NewCluster(clock, client, provider), karpenter.InstanceTypeStore)
	karpenter.WithControllers(ctx, all...).Start(ctx)
}

// unhurried lets Karpenter's cache see a claim's disruption before Karpenter goes on. If the event comes
// later, a static pool counts the claim as running, deletes its replacement, and recovers only after a minute.
type unhurried struct{ client.Client }

func (c unhurried) Status() client.SubResourceWriter { return unhurriedStatus{c.Client.Status()} }

type unhurriedStatus struct{ client.SubResourceWriter }

func (s unhurriedStatus) Patch(ctx context.Context, object client.Object, patch client.Patch, options ...client.SubResourcePatchOption) error {
	if claim, ok := object.(*karpv1.NodeClaim); ok && claim.DeepCopy().StatusConditions().IsTrue(karpv1.ConditionTypeDisruptionReason) {
		defer time.Sleep(250 * time.Millisecond)
	}
	return s.SubResourceWriter.Patch(ctx, object, patch, options...)
}
