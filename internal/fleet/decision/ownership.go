package decision

import (
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
)

// mayAdopt says why the pool may not take a NodePool that is not its own.
func (s situation) mayAdopt() error {
	if owner := metav1.GetControllerOf(s.NodePool); owner != nil {
		cause := fmt.Errorf("NodePool %q belongs to %s %q", s.NodePool.Name, owner.Kind, owner.Name)
		return &Blocked{Reason: karpenterv1beta1.ReasonNameConflict, Cause: cause}
	}
	if s.Pool.Annotations[karpenterv1beta1.AnnotationAdopt] == "true" {
		return nil
	}
	if wasOwn, err := s.wasOwnNodePool(); wasOwn || err != nil {
		return err
	}
	return &Blocked{Reason: karpenterv1beta1.ReasonNameConflict, Cause: fmt.Errorf(
		`NodePool %q already exists; to adopt it, annotate this pool %s: "true". If the two have the same template, no node is replaced`,
		s.NodePool.Name, karpenterv1beta1.AnnotationAdopt)}
}

// wasOwnNodePool recognises the pool's own NodePool after a restore, which drops owner references.
func (s situation) wasOwnNodePool() (bool, error) {
	// A pool that has never had a NodePool has no finalizer, and neither has one after an uninstall.
	if !s.record.AwaitsNodes && !slices.Contains(s.Pool.Finalizers, karpenterv1beta1.Finalizer) {
		return false, nil
	}
	if len(s.record.Templates) > 0 {
		_, recorded := s.record.template(s.last.Hash)
		return recorded, nil
	}
	return s.rendersIntoLastTemplate()
}

// mayCreate keeps a deleted NodePool from coming back on a hosted cluster. HyperShift tears one down
// by deleting NodePools until none is left, and nothing in the cluster announces that.
func (s situation) mayCreate() error {
	if s.NodePool != nil || !hadNodePool(s.Pool) {
		return nil
	}
	hosted, err := s.Inputs.IsHosted()
	if err != nil {
		cause := fmt.Errorf("the NodePool is gone, and whether this is a hosted cluster cannot be told: %w", err)
		return &Blocked{Reason: karpenterv1beta1.ReasonNodePoolDeleted, Cause: cause, Retry: true}
	}
	if !hosted {
		return nil
	}
	return &Blocked{Reason: karpenterv1beta1.ReasonNodePoolDeleted, Cause: errors.New(
		"the NodePool was deleted, as it is when a hosted cluster is torn down: it is made again only when this pool's spec changes")}
}

// hadNodePool reads from the status whether a NodePool existed while the pool had its current spec.
func hadNodePool(pool *karpenterv1beta1.OpenshiftNodePool) bool {
	if pool.Status.ObservedGeneration != pool.Generation {
		return false
	}
	return pool.Status.OutdatedNodes != nil || ReadyReason(pool) == karpenterv1beta1.ReasonNodePoolDeleted || hadNodePoolInFormat1(pool)
}

// IsHosted reads the cluster's Infrastructure, which may be nil.
func IsHosted(infrastructure *unstructured.Unstructured) (bool, error) {
	if infrastructure == nil {
		return false, nil
	}
	topology, _, err := unstructured.NestedString(infrastructure.Object, "status", "controlPlaneTopology")
	return topology == "External", err
}

// Releases says whether deleting a pool leaves its NodePool. A mistyped value must not cost the nodes.
func Releases(pool metav1.Object) bool {
	onDelete := pool.GetAnnotations()[karpenterv1beta1.AnnotationOnDelete]
	return (onDelete != "" && onDelete != "delete") || slices.Contains(pool.GetFinalizers(), metav1.FinalizerOrphanDependents)
}
