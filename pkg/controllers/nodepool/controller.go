package nodepool

import (
	"context"
	"errors"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ironpool-dev/ironpool/api/crds"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	karpenterclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/karpenter/v1beta1"
	karpenterinformers "github.com/ironpool-dev/ironpool/informers/externalversions/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/await"
	"github.com/ironpool-dev/ironpool/internal/controller"
	"github.com/ironpool-dev/ironpool/pkg/fastclient"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

const (
	workers = 4
	// byPool indexes an object under the name of the pool that it belongs to.
	byPool = "pool"
)

type reconciler struct {
	controller.Env
	queue     controller.Queue[string]
	client    karpenterclient.OpenshiftNodePoolInterface
	karpenter karpenter.Interface

	pools     cache.TypedSharedIndexInformer[*karpenterv1beta1.OpenshiftNodePool]
	nodePools cache.TypedSharedIndexInformer[*karpv1.NodePool]
	claims    cache.TypedSharedIndexInformer[*karpv1.NodeClaim]
	inputs    *inputs
	tokens    *tokens
}

func (o Options) run(ctx context.Context, env controller.Env) error {
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	if err := crds.Install(ctx, env.Config, crds.OpenshiftNodePool()); err != nil {
		return err
	}
	klog.FromContext(ctx).Info("Waiting for Karpenter's CRDs")
	karpenterAPI := schema.GroupVersion{Group: "karpenter.sh", Version: "v1"}
	if err := await.Served(ctx, env.Config, karpenterAPI.WithResource("nodepools"), karpenterAPI.WithResource("nodeclaims")); err != nil {
		return err
	}
	// managedFields stay, because writeStatus extracts from them.
	cs, err := fastclient.NewForConfig(env.Config, fastclient.Options{})
	if err != nil {
		return err
	}
	kc, err := karpenter.NewForConfig(env.Config)
	if err != nil {
		return err
	}
	r := &reconciler{
		Env:       env,
		queue:     controller.NewQueue[string](ctx),
		client:    cs.KarpenterV1beta1().OpenshiftNodePools(),
		karpenter: kc,
		pools:     karpenterinformers.NewTypedOpenshiftNodePoolInformer(cs, 0, poolIndexers()),
		nodePools: karpenter.NewNodePoolInformer(kc.NodePools(), 0),
		claims:    karpenter.NewNodeClaimInformer(kc.NodeClaims(), 0),
	}
	if err := r.watch(); err != nil {
		return err
	}
	if r.inputs, err = watchInputs(ctx, &running, r, cs, o.Release); err != nil {
		return err
	}
	if r.tokens, err = watchTokens(ctx, &running, r, o.Region); err != nil {
		return err
	}
	if err := controller.Start(ctx, &running, r.pools, r.nodePools, r.claims); err != nil {
		return err
	}
	if err := guard(ctx, &running, env.Kube, !o.NoAdmissionPolicy); err != nil {
		return err
	}
	klog.FromContext(ctx).Info("Started")
	r.queue.Work(ctx, workers, r.sync)
	return nil
}

func (r *reconciler) watch() error {
	return errors.Join(
		controller.OnChange(r.pools, func(old, current *karpenterv1beta1.OpenshiftNodePool) {
			if current != nil && !stillRefused(old, current) {
				r.queue.Add(current.Name)
			}
		}),
		controller.OnObject(r.nodePools, func(nodePool *karpv1.NodePool) { r.queue.Add(nodePool.Name) }),
		r.claims.AddTypedIndexers(cache.TypedIndexers[*karpv1.NodeClaim]{byPool: poolOf[*karpv1.NodeClaim]}),
		// Only a claim's end matters: a deleted pool and an old token wait for it.
		controller.OnChange(r.claims, func(old, current *karpv1.NodeClaim) {
			if old != nil && current == nil {
				r.queue.Add(old.Labels[karpv1.NodePoolLabelKey])
			}
		}),
	)
}

// stillRefused spots our own report of another failed try. Acting on it would skip the queue's delay.
func stillRefused(old, current *karpenterv1beta1.OpenshiftNodePool) bool {
	refused := func(pool *karpenterv1beta1.OpenshiftNodePool) bool {
		ready := meta.FindStatusCondition(pool.Status.Conditions, karpenterv1beta1.ConditionReady)
		return ready != nil && ready.Reason == karpenterv1beta1.ReasonNodePoolRefused
	}
	return old != nil && old.UID == current.UID && old.Generation == current.Generation && refused(old) && refused(current)
}

func poolOf[T interface{ GetLabels() map[string]string }](object T) ([]string, error) {
	return []string{object.GetLabels()[karpv1.NodePoolLabelKey]}, nil
}
