package nodepool

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/controller"
)

// finalize lets a deleted pool go once nothing of its own is left. It reads from the server,
// because a stale cache here would cost nodes or leak them.
func (r *reconciler) finalize(ctx context.Context, pool *karpenterv1beta1.OpenshiftNodePool) error {
	if !slices.Contains(pool.Finalizers, karpenterv1beta1.Finalizer) {
		return nil
	}
	orphan := slices.Contains(pool.Finalizers, metav1.FinalizerOrphanDependents)
	pending := false
	live, err := r.karpenter.NodePools().Get(ctx, pool.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err) && orphan:
		err = nil
	case apierrors.IsNotFound(err):
		pending, err = r.hasClaims(ctx, pool.Name)
	case err != nil || !metav1.IsControlledBy(live, pool):
	case orphan:
		err = r.release(ctx, pool, live)
	default:
		pending, err = true, r.deleteNodePool(ctx, pool, live)
	}
	if err != nil {
		return fmt.Errorf("finalize: %w", err)
	}
	if pending {
		waiting := &blocked{reason: karpenterv1beta1.ReasonDeleting, cause: errors.New("waiting for the NodePool and its NodeClaims to go")}
		return r.writeStatus(ctx, pool, statusOf(pool, outcome{}, waiting))
	}

	patch, err := controller.WithoutFinalizer(pool, karpenterv1beta1.Finalizer)
	if err == nil {
		_, err = r.client.Patch(ctx, pool.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: name})
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("drop the finalizer: %w", err)
	}
	return nil
}

func (r *reconciler) deleteNodePool(ctx context.Context, pool *karpenterv1beta1.OpenshiftNodePool, live *karpv1.NodePool) error {
	if live.DeletionTimestamp != nil {
		return nil
	}
	// A second delete may have turned the first into an orphaning one.
	fresh, err := r.client.Get(ctx, pool.Name, metav1.GetOptions{})
	if err != nil || slices.Contains(fresh.Finalizers, metav1.FinalizerOrphanDependents) {
		return err
	}
	return r.karpenter.NodePools().Delete(ctx, live.Name, metav1.DeleteOptions{
		PropagationPolicy: new(metav1.DeletePropagationBackground),
		Preconditions:     &metav1.Preconditions{UID: &live.UID, ResourceVersion: &live.ResourceVersion},
	})
}

// release does not leave this to the garbage collector, which deletes a dependent that it had not seen yet.
func (r *reconciler) release(ctx context.Context, pool *karpenterv1beta1.OpenshiftNodePool, live *karpv1.NodePool) error {
	others := slices.DeleteFunc(live.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == pool.UID })
	patch, err := controller.MetadataPatch(live, "ownerReferences", others)
	if err == nil {
		_, err = r.karpenter.NodePools().Patch(ctx, live.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: name})
	}
	return err
}

func (r *reconciler) hasClaims(ctx context.Context, poolName string) (bool, error) {
	if len(validation.IsValidLabelValue(poolName)) > 0 {
		return false, nil // too long to be any claim's label
	}
	claims, err := r.karpenter.NodeClaims().List(ctx, metav1.ListOptions{LabelSelector: labels.Set{karpv1.NodePoolLabelKey: poolName}.String(), Limit: 1})
	return err == nil && (len(claims.Items) > 0 || claims.Continue != ""), err
}
