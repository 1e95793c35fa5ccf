package nodepool

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	karpenterac "github.com/ironpool-dev/ironpool/applyconfiguration/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/controller"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

// outcome is what a sync learned, for the pool's status.
type outcome struct {
	// nodePool is the pool's own NodePool, if it has one.
	nodePool *karpv1.NodePool
	// observed is the stream that the nodes run.
	observed string
	// validConfig says that the stream and config were checked and can be used.
	validConfig bool
}

// blocked says why a pool's spec was not rendered. It becomes the Ready condition.
type blocked struct {
	reason string
	cause  error
	// retry is set when no watch would tell that the cause has gone.
	retry bool
}

func (b *blocked) Error() string { return b.cause.Error() }

func (r *reconciler) sync(ctx context.Context, poolName string) error {
	pool, err := controller.Cached(r.pools, "", poolName)
	if pool == nil {
		return err // a NodePool with no pool is not ours to touch
	}
	if pool.DeletionTimestamp != nil {
		return r.finalize(ctx, pool)
	}
	if pool, err = r.addFinalizer(ctx, pool); err != nil {
		return err
	}

	result, err := r.render(ctx, pool)
	var block *blocked
	if err != nil && !errors.As(err, &block) {
		return err
	}
	if err := r.writeStatus(ctx, pool, statusOf(pool, result, block)); err != nil {
		return err
	}
	if block != nil && block.retry {
		return block
	}
	return r.tokens.prune(ctx, pool, karpenter.MachineOf(result.nodePool))
}

// render brings the NodePool in line with the pool, or leaves it as it is and says why.
func (r *reconciler) render(ctx context.Context, pool *karpenterv1beta1.OpenshiftNodePool) (result outcome, err error) {
	live, err := controller.Cached(r.nodePools, "", pool.Name)
	if err != nil {
		return result, err
	}
	if live != nil && metav1.IsControlledBy(live, pool) {
		result.nodePool = live
	} else if live != nil {
		if err := r.mayAdopt(ctx, pool, live); err != nil {
			return result, err
		}
	}
	if result.observed, err = r.inputs.observe(pool); err != nil {
		return result, err
	}
	machine, checked, err := r.inputs.resolve(pool, result.observed, karpenter.MachineOf(live))
	if err == nil && checked {
		err = r.tokens.publish(ctx, pool, machine)
	}
	if err != nil {
		return result, err
	}
	result.validConfig = checked
	applied, err := r.apply(ctx, pool, machine, live)
	if err == nil {
		result.nodePool = applied
	}
	return result, err
}

func (r *reconciler) apply(ctx context.Context, pool *karpenterv1beta1.OpenshiftNodePool, machine karpenter.Machine, live *karpv1.NodePool) (*karpv1.NodePool, error) {
	rendered, err := karpenter.Render(pool, machine)
	if err != nil {
		return nil, err
	}
	applied, err := karpenter.Apply(ctx, r.karpenter.NodePools(), rendered, live, name)
	var answer apierrors.APIStatus
	switch {
	case err == nil:
		return applied, controller.AwaitWrite(ctx, r.nodePools, applied)
	case apierrors.IsConflict(err) && live == nil:
		// The cache is behind. If it has missed a stranger's NodePool, say so without waiting for it.
		found, getErr := r.karpenter.NodePools().Get(ctx, pool.Name, metav1.GetOptions{})
		if getErr == nil && !metav1.IsControlledBy(found, pool) {
			getErr = r.mayAdopt(ctx, pool, found)
		}
		return nil, errors.Join(getErr, err)
	case !apierrors.IsConflict(err) && !apierrors.IsTooManyRequests(err) && errors.As(err, &answer):
		return nil, &blocked{reason: karpenterv1beta1.ReasonNodePoolRefused, cause: err, retry: true}
	}
	return nil, err
}

func (r *reconciler) mayAdopt(ctx context.Context, pool *karpenterv1beta1.OpenshiftNodePool, live *karpv1.NodePool) error {
	if owner := metav1.GetControllerOf(live); owner != nil {
		return &blocked{reason: karpenterv1beta1.ReasonNameConflict, cause: fmt.Errorf("NodePool %q belongs to %s %q", live.Name, owner.Kind, owner.Name)}
	}
	if pool.Annotations[karpenterv1beta1.AnnotationAdopt] != "true" {
		return &blocked{reason: karpenterv1beta1.ReasonNameConflict, cause: fmt.Errorf(
			`NodePool %q already exists; to adopt it, annotate this pool %s: "true". Adoption adds labels, so Karpenter will replace its nodes`,
			live.Name, karpenterv1beta1.AnnotationAdopt)}
	}
	// The NodePool may have no owner because this very pool has just been deleted and has released it.
	fresh, err := r.client.Get(ctx, pool.Name, metav1.GetOptions{})
	if err == nil && (fresh.UID != pool.UID || fresh.DeletionTimestamp != nil) {
		return errors.New("the pool was deleted before it could adopt its NodePool")
	}
	return err
}

func (r *reconciler) addFinalizer(ctx context.Context, pool *karpenterv1beta1.OpenshiftNodePool) (*karpenterv1beta1.OpenshiftNodePool, error) {
	if slices.Contains(pool.Finalizers, karpenterv1beta1.Finalizer) {
		return pool, nil
	}
	// The UID keeps the apply from making a deleted pool again.
	pool, err := r.client.Apply(ctx, karpenterac.OpenshiftNodePool(pool.Name).WithUID(pool.UID).WithFinalizers(karpenterv1beta1.Finalizer), applyOptions())
	if err != nil {
		return nil, fmt.Errorf("add the finalizer: %w", err)
	}
	return pool, nil
}

func applyOptions() metav1.ApplyOptions { return metav1.ApplyOptions{FieldManager: name, Force: true} }
