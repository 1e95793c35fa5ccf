package controlplane

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ironpool-dev/ironpool/api/crds"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
)

const (
	nodeClassGroup = "karpenter.kwok.sh"
	nodeClassKind  = "KWOKNodeClass"
	nodeClassName  = "default"
)

// StaticPool is a pool of simulated machines that Karpenter may replace all at once.
func StaticPool(name string, replicas int64) *karpenterv1beta1.OpenshiftNodePool {
	return &karpenterv1beta1.OpenshiftNodePool{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: karpenterv1beta1.OpenshiftNodePoolSpec{
			Replicas:   &replicas,
			Disruption: karpenterv1beta1.Disruption{Budgets: []karpenterv1beta1.Budget{{Nodes: "100%"}}},
			Template: karpenterv1beta1.NodeClaimTemplate{Spec: karpenterv1beta1.NodeClaimTemplateSpec{
				NodeClassRef: karpenterv1beta1.NodeClassReference{Group: nodeClassGroup, Kind: nodeClassKind, Name: nodeClassName},
				Requirements: []karpenterv1beta1.Requirement{{
					Key: corev1.LabelInstanceTypeStable, Operator: karpenterv1beta1.OperatorIn, Values: []string{"c-1x-amd64-linux"},
				}},
			}},
		},
	}
}

// BootByLabel plays a node class controller that honours our stream label, as one of another kind than EC2NodeClass may.
func BootByLabel(claim *karpv1.NodeClaim) string {
	if claim.Labels[karpenterv1beta1.LabelOSStream] == karpenterv1beta1.StreamRHEL10 {
		return simulate.OSImageRHEL10
	}
	return simulate.OSImageRHEL9
}

// InstallKarpenterCRDs installs the CRDs of Karpenter and of the simulated provider's classes.
func (p *Plane) InstallKarpenterCRDs(ctx context.Context) error {
	return crds.Install(ctx, p.Config, simulate.KarpenterCRDs()...)
}

// StartKarpenter runs real Karpenter on simulated machines, and the garbage collector.
// Install other CRDs first: the garbage collector looks for new ones only every 30 seconds.
func (p *Plane) StartKarpenter(ctx context.Context, options simulate.KarpenterOptions) error {
	if err := p.InstallKarpenterCRDs(ctx); err != nil {
		return err
	}
	class := fmt.Sprintf("{apiVersion: %s/v1alpha1, kind: %s, metadata: {name: %s}}", nodeClassGroup, nodeClassKind, nodeClassName)
	if err := p.Apply(ctx, class); err != nil {
		return err
	}

	if err := p.startGarbageCollector(); err != nil {
		return err
	}
	karpenter, _, err := p.User("system:serviceaccount:karpenter:karpenter", "system:masters")
	if err != nil {
		return err
	}
	// Karpenter's own period of 10 seconds would be most of the time that a test takes.
	options.PollPeriod = cmp.Or(options.PollPeriod, time.Second)
	log.SetLogger(logr.Discard()) // or controller-runtime prints a stack trace that asks for one
	p.Go(func(ctx context.Context) error { return simulate.RunKarpenter(ctx, karpenter, options) })
	return nil
}
