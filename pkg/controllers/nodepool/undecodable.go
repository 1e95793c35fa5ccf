package nodepool

import (
	"context"
	"errors"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/klog/v2"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ironpool-dev/ironpool"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/fleet/controller"
	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
)

// suspects are the objects that have failed to decode. A cache has an old version of such an object,
// or none, so it is read from the server until it decodes again.
type suspects struct{ marked sync.Map }

type suspect struct{ kind, name string }

func (s *suspects) add(kind, objectName string) { s.marked.Store(suspect{kind, objectName}, nil) }

// take clears the mark before the read, so that a fault which comes after the read is not lost.
func (s *suspects) take(kind, objectName string) bool {
	_, marked := s.marked.LoadAndDelete(suspect{kind, objectName})
	return marked
}

func isUndecodable(err error) bool {
	var fault *ironpool.DecodeError
	return errors.As(err, &fault)
}

// undecodable names an object that an informer has had to leave out.
func (r *reconciler) undecodable(ctx context.Context, fault *ironpool.DecodeError) {
	klog.FromContext(ctx).Error(fault.Err, "Cannot decode an object; going on without it", "kind", fault.Kind, "name", fault.Name)
	if fault.Kind == "NodePool" || fault.Kind == "NodeClaim" {
		r.Events.Event(controller.Reference(karpenterAPI.WithKind(fault.Kind), &metav1.ObjectMeta{Name: fault.Name}),
			corev1.EventTypeWarning, karpenterv1beta1.ReasonUnreadable, convert.Message(fault))
	}
	if fault.Kind == "NodePool" || fault.Kind == poolKind.Kind {
		r.suspects.add(fault.Kind, fault.Name)
		r.queue.Add(fault.Name)
	}
}

// readPool returns a pool, or nil. For one that does not decode it returns the fault, and enough of
// the pool to report that and to delete it.
func (r *reconciler) readPool(ctx context.Context, poolName string) (*karpenterv1beta1.OpenshiftNodePool, *decision.Blocked, error) {
	if !r.suspects.take(poolKind.Kind, poolName) {
		pool, err := fromCache(r.pools, "", poolName)
		return pool, nil, err
	}
	stored, err := r.dynamic.Resource(poolResource).Get(ctx, poolName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil, nil
	}
	var pool *karpenterv1beta1.OpenshiftNodePool
	var fault *decision.Blocked
	if err == nil {
		pool, fault, err = salvage(stored)
	}
	if err == nil && fault == nil {
		err = controller.AwaitWrite(ctx, r.pools, pool)
	}
	if err != nil || fault != nil {
		r.suspects.add(poolKind.Kind, poolName)
	}
	if err != nil {
		return nil, nil, err
	}
	return pool, fault, nil
}

// salvage decodes a pool, if need be without the conditions that do not decode.
func salvage(stored *unstructured.Unstructured) (*karpenterv1beta1.OpenshiftNodePool, *decision.Blocked, error) {
	pool, cause := convert.To[karpenterv1beta1.OpenshiftNodePool](stored)
	if cause == nil {
		return pool, nil, nil
	}
	conditions, _, err := unstructured.NestedSlice(stored.Object, "status", "conditions")
	if err != nil {
		return nil, nil, err
	}
	unstructured.RemoveNestedField(stored.Object, "status", "conditions")
	unstructured.RemoveNestedField(stored.Object, "spec")
	if pool, err = convert.To[karpenterv1beta1.OpenshiftNodePool](stored); err != nil {
		return nil, nil, err
	}
	for _, written := range conditions {
		if condition, err := convert.To[metav1.Condition](written); err == nil {
			pool.Status.Conditions = append(pool.Status.Conditions, *condition)
		} else {
			cause = fmt.Errorf("the condition %q in its status: %w", condition.Type, err)
		}
	}
	cause = fmt.Errorf("OpenshiftNodePool %q does not decode, so it is left as it is until that is mended: %w", pool.Name, cause)
	return pool, &decision.Blocked{Reason: karpenterv1beta1.ReasonUnreadable, Cause: cause}, nil
}

// readNodePool returns a NodePool, or nil.
func (r *reconciler) readNodePool(ctx context.Context, poolName string) (*karpv1.NodePool, error) {
	if !r.suspects.take("NodePool", poolName) {
		return fromCache(r.nodePools, "", poolName)
	}
	nodePool, err := r.karpenter.NodePools().Get(ctx, poolName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err == nil {
		err = controller.AwaitWrite(ctx, r.nodePools, nodePool)
	}
	if err == nil {
		return nodePool, nil
	}
	r.suspects.add("NodePool", poolName)
	if isUndecodable(err) {
		return nil, &decision.Blocked{Reason: karpenterv1beta1.ReasonUnreadable, Cause: err}
	}
	return nil, err
}
