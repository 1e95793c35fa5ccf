package nodepool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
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
	fleet    fleet
	plan     plan
	// starved says that a static pool has been without a claim for too long.
	starved bool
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
	pool, fault, err := r.readPool(ctx, poolName)
	if pool == nil {
		r.idle.forget(poolName)
		return err // a NodePool with no pool is not ours to touch
	}
	if pool.DeletionTimestamp != nil {
		r.idle.forget(poolName)
		return r.finalize(ctx, pool)
	}

	var result outcome
	err = r.render(ctx, pool, fault, &result)
	var block *blocked
	if err != nil && !errors.As(err, &block) {
		return err
	}
	if err := r.anchor(ctx, pool, result.nodePool); err != nil {
		return err
	}
	if block == nil {
		result.starved = r.isStarved(pool, result)
	}
	status := statusOf(pool, result, block)
	if err := r.writeStatus(ctx, pool, status); err != nil {
		return err
	}
	if block != nil && block.retry {
		return block
	}
	return r.tokens.prune(ctx, pool, status.ConfigHash, karpenter.MachineOf(result.nodePool))
}

// render brings the NodePool in line with the pool, or leaves it as it is and says why.
// fault is set for a pool that did not decode whole.
func (r *reconciler) render(ctx context.Context, pool *karpenterv1beta1.OpenshiftNodePool, fault *blocked, result *outcome) error {
	live, err := r.readNodePool(ctx, pool.Name)
	if err != nil {
		return err
	}
	if live != nil && metav1.IsControlledBy(live, pool) {
		result.nodePool = live
	}
	switch {
	case fault != nil:
		err = fault
	case live == nil:
		err = r.mayCreate(ctx, pool)
	case result.nodePool == nil:
		if err := r.mayAdopt(ctx, pool, live); err != nil {
			return err // its nodes are not this pool's to count
		}
	}
	var fleetErr error
	if result.fleet, fleetErr = r.fleetOf(pool); err != nil || fleetErr != nil {
		return cmp.Or(fleetErr, err)
	}

	if result.plan, err = r.decide(ctx, pool, live, result.fleet); err != nil {
		return err
	}
	if err := r.mark(ctx, pool, cmp.Or(result.plan.machine.Stream, result.fleet.observed)); err != nil {
		return err
	}
	if err := r.prepare(ctx, pool, &result.plan); err != nil {
		return err
	}
	applied, err := r.apply(ctx, pool, result.plan.nodePool, live)
	if err == nil {
		result.nodePool = applied
	}
	return err
}

// prepare writes what the NodePool will refer to.
func (r *reconciler) prepare(ctx context.Context, pool *karpenterv1beta1.OpenshiftNodePool, p *plan) error {
	if p.resolved {
		var block *blocked
		if err := r.tokens.publish(ctx, pool, p.machine); p.decider == classDecides && errors.As(err, &block) {
			p.fault = err
		} else if err != nil {
			return err
		}
	}
	if p.class == nil {
		return nil
	}
	return r.classes.write(ctx, p.class)
}

func (r *reconciler) apply(
	ctx context.Context,
	pool *karpenterv1beta1.OpenshiftNodePool,
	rendered *unstructured.Unstructured,
	live *karpv1.NodePool,
) (*karpv1.NodePool, error) {
	applied, err := karpenter.Apply(ctx, r.karpenter.NodePools(), rendered, live, name)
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
	}
	return nil, asRefusal(err)
}

// asRefusal puts the server's answer into the status, unless the next try will get past it.
func asRefusal(err error) error {
	var answer apierrors.APIStatus
	if !errors.As(err, &answer) || apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsTooManyRequests(err) {
		return err
	}
	return &blocked{reason: karpenterv1beta1.ReasonNodePoolRefused, cause: err, retry: true}
}

func (r *reconciler) mayAdopt(ctx context.Context, pool *karpenterv1beta1.OpenshiftNodePool, live *karpv1.NodePool) error {
	if owner := metav1.GetControllerOf(live); owner != nil {
		return &blocked{
			reason: karpenterv1beta1.ReasonNameConflict,
			cause:  fmt.Errorf("NodePool %q belongs to %s %q", live.Name, owner.Kind, owner.Name),
		}
	}
	if pool.Annotations[karpenterv1beta1.AnnotationAdopt] != "true" {
		return &blocked{reason: karpenterv1beta1.ReasonNameConflict, cause: fmt.Errorf(
			`NodePool %q already exists; to adopt it, annotate this pool %s: "true". If the two have the same template, no node is replaced`,
			live.Name, karpenterv1beta1.AnnotationAdopt)}
	}
	// The NodePool may have no owner because this very pool has just been deleted and has released it.
	fresh, err := r.client.Get(ctx, pool.Name, metav1.GetOptions{})
	if err == nil && (fresh.UID != pool.UID || fresh.DeletionTimestamp != nil) {
		return errors.New("the pool was deleted before it could adopt its NodePool")
	}
	return err
}

// mark adds the finalizer, and records the pool's stream if that is known.
func (r *reconciler) mark(ctx context.Context, pool *karpenterv1beta1.OpenshiftNodePool, stream string) error {
	recorded := pool.Annotations[annotationLastStream]
	stream = cmp.Or(stream, recorded)
	if slices.Contains(pool.Finalizers, karpenterv1beta1.Finalizer) && stream == recorded {
		return nil
	}
	// The UID keeps the apply from making a deleted pool again.
	marked := karpenterac.OpenshiftNodePool(pool.Name).WithUID(pool.UID).WithFinalizers(karpenterv1beta1.Finalizer)
	if stream != "" {
		marked.WithAnnotations(map[string]string{annotationLastStream: stream})
	}
	written, err := r.client.Apply(ctx, marked, applyOptions())
	if err != nil {
		return fmt.Errorf("add the finalizer and the stream: %w", err)
	}
	return controller.AwaitWrite(ctx, r.pools, written)
}

func applyOptions() metav1.ApplyOptions { return metav1.ApplyOptions{FieldManager: name, Force: true} }
