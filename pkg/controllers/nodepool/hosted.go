package nodepool

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
)

// mayCreate keeps a deleted NodePool from coming back on a hosted cluster. HyperShift tears one down
// by deleting NodePools until none is left, and nothing in the cluster announces that.
func (r *reconciler) mayCreate(ctx context.Context, pool *karpenterv1beta1.OpenshiftNodePool) error {
	if !hadNodePool(pool) {
		return nil
	}
	hosted, err := r.isHosted(ctx)
	if err != nil {
		cause := fmt.Errorf("the NodePool is gone, and whether this is a hosted cluster cannot be told: %w", err)
		return &blocked{reason: karpenterv1beta1.ReasonNodePoolDeleted, cause: cause, retry: true}
	}
	if !hosted {
		return nil
	}
	return &blocked{reason: karpenterv1beta1.ReasonNodePoolDeleted, cause: errors.New(
		"the NodePool was deleted, as it is when a hosted cluster is torn down: it is made again only when this pool's spec changes")}
}

// hadNodePool reads from the status whether a NodePool existed while the pool had its current spec.
func hadNodePool(pool *karpenterv1beta1.OpenshiftNodePool) bool {
	if pool.Status.ObservedGeneration != pool.Generation {
		return false
	}
	// A status from before outdatedNodes existed tells by Karpenter's conditions.
	reason := readyReason(pool)
	return pool.Status.OutdatedNodes != nil || reason == karpenterv1beta1.ReasonNodePoolDeleted ||
		reason == karpenterv1beta1.ReasonAwaitingKarpenter ||
		meta.FindStatusCondition(pool.Status.Conditions, karpenterv1beta1.ConditionValidationSucceeded) != nil
}

func (r *reconciler) isHosted(ctx context.Context) (bool, error) {
	resource := schema.GroupVersionResource{Group: "config.openshift.io", Version: "v1", Resource: "infrastructures"}
	infrastructure, err := r.dynamic.Resource(resource).Get(ctx, "cluster", metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	topology, _, err := unstructured.NestedString(infrastructure.Object, "status", "controlPlaneTopology")
	return topology == "External", err
}
