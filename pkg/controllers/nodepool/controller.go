package nodepool

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/awslabs/operatorpkg/status"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ironpool-dev/ironpool"
	"github.com/ironpool-dev/ironpool/api/crds"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	karpenterclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/karpenter/v1beta1"
	karpenterinformers "github.com/ironpool-dev/ironpool/informers/externalversions/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/fleet/controller"
	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
	"github.com/ironpool-dev/ironpool/internal/fleet/drift"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/await"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

const (
	workers = 4
	// byPool indexes an object under the name of the pool that it belongs to.
	byPool = "pool"
	// byClass indexes an object under the name of its node class.
	byClass = "class"
)

var (
	poolResource      = kinds.Named(kinds.OpenshiftNodePool).Resource()
	poolKind          = kinds.Named(kinds.OpenshiftNodePool).GroupVersionKind
	karpenterAPI      = schema.GroupVersion{Group: "karpenter.sh", Version: "v1"}
	nodePoolResource  = karpenterAPI.WithResource("nodepools")
	nodeClaimResource = karpenterAPI.WithResource("nodeclaims")
)

type reconciler struct {
	controller.Env
	queue     controller.Queue[string]
	client    karpenterclient.OpenshiftNodePoolInterface
	karpenter karpenter.Interface
	// These two also read what the typed clients cannot decode.
	dynamic  dynamic.Interface
	metadata metadata.Interface

	pools      cache.TypedSharedIndexInformer[*karpenterv1beta1.OpenshiftNodePool]
	nodePools  cache.TypedSharedIndexInformer[*karpv1.NodePool]
	claims     cache.TypedSharedIndexInformer[*karpv1.NodeClaim]
	inputs     *inputs
	tokens     *tokens
	classes    *classes
	boot       bootSources
	region     string
	suspects   suspects
	idle       idlePools
	wrongMarks wrongMarks
}

func (o Options) run(ctx context.Context, env controller.Env) error {
	var running sync.WaitGroup
	defer running.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	started := env.Health.Starting(ctx, "Karpenter's CRDs and the caches")
	if err := crds.Install(ctx, env.Config, crds.OpenshiftNodePool()); err != nil {
		return err
	}
	klog.FromContext(ctx).Info("Waiting for Karpenter's CRDs")
	if err := await.Served(ctx, env.Config, nodePoolResource, nodeClaimResource); err != nil {
		return err
	}
	r := &reconciler{Env: env, region: o.Region, queue: controller.NewQueue[string](ctx)}
	// managedFields stay, because writeStatus extracts from them.
	decoding := ironpool.OnDecodeError(func(fault *ironpool.DecodeError) { r.undecodable(ctx, fault) })
	cs, err := ironpool.NewForConfig(env.Config, decoding)
	if err != nil {
		return err
	}
	if r.karpenter, err = karpenter.NewForConfig(env.Config, decoding); err != nil {
		return err
	}
	if r.dynamic, err = dynamic.NewForConfig(env.Config); err != nil {
		return err
	}
	if r.metadata, err = metadata.NewForConfig(env.Config); err != nil {
		return err
	}
	r.client = cs.KarpenterV1beta1().OpenshiftNodePools()
	r.pools = karpenterinformers.NewTypedOpenshiftNodePoolInformer(cs, 0, poolIndexers())
	r.nodePools = karpenter.NewNodePoolInformer(r.karpenter.NodePools(), 0)
	r.claims = karpenter.NewNodeClaimInformer(r.karpenter.NodeClaims(), 0)
	if err := r.watch(ctx); err != nil {
		return err
	}
	if r.inputs, err = watchInputs(ctx, &running, r, cs, o.Release); err != nil {
		return err
	}
	if r.tokens, err = watchTokens(ctx, &running, r, o.Region); err != nil {
		return err
	}
	r.boot = newBootSources(ctx, &running, r)
	if r.classes, err = watchClasses(ctx, &running, r); err != nil {
		return err
	}
	keeper, err := watchClaims(ctx, r)
	if err != nil {
		return err
	}
	if err := controller.Start(ctx, &running, r.pools, r.nodePools, r.claims); err != nil {
		return err
	}
	r.recallWrongMarks()
	if err := guard(ctx, &running, env.Kube, !o.NoAdmissionPolicy); err != nil {
		return err
	}
	r.Metrics.OnScrape(ctx, r.reportGauges)
	r.Metrics.ReportDepth(ctx, "pools", r.queue)
	started()
	klog.FromContext(ctx).Info("Started")
	running.Go(func() { r.classes.queue.Work(ctx, 1, r.classes.tend) })
	running.Go(func() { keeper.claimQueue.Work(ctx, 1, keeper.tend) })
	r.queue.Work(ctx, workers, controller.Measured(r.Metrics, r.sync))
	return nil
}

func (r *reconciler) watch(ctx context.Context) error {
	return errors.Join(
		r.Health.Require(ctx, "OpenshiftNodePools", r.pools),
		r.Health.Require(ctx, "NodePools", r.nodePools),
		r.Health.Require(ctx, "NodeClaims", r.claims),
		r.nodePools.AddTypedIndexers(cache.TypedIndexers[*karpv1.NodePool]{
			byClass: func(nodePool *karpv1.NodePool) ([]string, error) {
				return []string{decision.ClassOfNodePool(nodePool)}, nil
			},
		}),
		r.claims.AddTypedIndexers(cache.TypedIndexers[*karpv1.NodeClaim]{
			byPool:  poolOf[*karpv1.NodeClaim],
			byClass: func(claim *karpv1.NodeClaim) ([]string, error) { return []string{decision.ClassOfClaim(claim)}, nil },
		}),
		controller.OnChange(r.pools, func(old, current *karpenterv1beta1.OpenshiftNodePool) {
			if current != nil && !stillRefused(old, current) {
				r.queue.Add(current.Name)
			}
		}),
		controller.OnObject(r.nodePools, func(nodePool *karpv1.NodePool) { r.queue.Add(nodePool.Name) }),
		controller.OnChange(r.claims, func(old, current *karpv1.NodeClaim) {
			if claim := cmp.Or(current, old); claim != nil && (old == nil || current == nil || progressOf(old) != progressOf(current)) {
				r.queue.Add(claim.Labels[karpv1.NodePoolLabelKey])
			}
		}),
	)
}

// progress is the part of a claim that its pool depends on.
type progress struct{ drifted, driftedByItsClass, launched, registered, deleted bool }

func progressOf(claim *karpv1.NodeClaim) progress {
	conditions := claim.StatusConditions(status.WithObservedOnly())
	return progress{
		drifted:           drift.IsMarked(claim),
		driftedByItsClass: drift.IsMarkedForItsClass(claim),
		launched:          conditions.IsTrue(karpv1.ConditionTypeLaunched),
		registered:        conditions.IsTrue(karpv1.ConditionTypeRegistered),
		deleted:           claim.DeletionTimestamp != nil,
	}
}

// stillRefused spots our own report of another failed try. Acting on it would skip the queue's delay.
func stillRefused(old, current *karpenterv1beta1.OpenshiftNodePool) bool {
	return controller.StillStuck(old, current, func(pool *karpenterv1beta1.OpenshiftNodePool) bool {
		return decision.ReadyReason(pool) == karpenterv1beta1.ReasonNodePoolRefused
	})
}

func poolOf[T interface{ GetLabels() map[string]string }](object T) ([]string, error) {
	return []string{object.GetLabels()[karpv1.NodePoolLabelKey]}, nil
}
