package nodepool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/metadata"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/fleet/controller"
	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/marks"
)

// anchor makes the NodePool of a pool that releases it an owner of itself. A foreground deletion does
// not wait for our finalizer, but the garbage collector deletes nothing that still has a living owner.
func (r *reconciler) anchor(ctx context.Context, pool *karpenterv1beta1.OpenshiftNodePool, nodePool *karpv1.NodePool) error {
	if nodePool == nil {
		return nil
	}
	isAnchor := func(owner metav1.OwnerReference) bool { return owner.UID == nodePool.UID }
	if slices.ContainsFunc(nodePool.OwnerReferences, isAnchor) == decision.Releases(pool) {
		return nil
	}
	owners := slices.DeleteFunc(slices.Clone(nodePool.OwnerReferences), isAnchor)
	if decision.Releases(pool) {
		owners = append(
			owners,
			metav1.OwnerReference{APIVersion: karpenterAPI.String(), Kind: "NodePool", Name: nodePool.Name, UID: nodePool.UID},
		)
	}
	patch, err := controller.MetadataPatch(nodePool, "ownerReferences", owners)
	if err != nil {
		return err
	}
	written, err := r.karpenter.NodePools().Patch(ctx, nodePool.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: name})
	if err != nil {
		return fmt.Errorf("set the NodePool's owners: %w", err)
	}
	return controller.AwaitWrite(ctx, r.nodePools, written)
}

// finalize lets a deleted pool go once nothing of its own is left. It reads from the server, because
// a stale cache here would cost nodes or leak them, and only metadata, which always decodes.
func (r *reconciler) finalize(ctx context.Context, pool *karpenterv1beta1.OpenshiftNodePool) error {
	if !slices.Contains(pool.Finalizers, karpenterv1beta1.Finalizer) {
		return nil
	}
	pending := false
	live, err := r.metadata.Resource(nodePoolResource).Get(ctx, pool.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err) && decision.Releases(pool):
		err = nil
	case apierrors.IsNotFound(err):
		pending, err = r.deleteOwnerless(ctx, pool.Name)
	case err != nil:
	case metav1.IsControlledBy(live, pool) && !decision.Releases(pool):
		pending, err = true, r.deleteNodePool(ctx, pool, live)
	case metav1.IsControlledBy(live, pool):
		err = release(ctx, r.metadata, live)
	case metav1.GetControllerOf(live) == nil && slices.ContainsFunc(live.ManagedFields, isOurEntry):
		err = release(ctx, r.metadata, live) // the garbage collector has disowned it first
	}
	if err != nil {
		return fmt.Errorf("finalize: %w", err)
	}
	if pending {
		waiting := &decision.Blocked{Reason: karpenterv1beta1.ReasonDeleting, Cause: errors.New("waiting for the NodePool and its NodeClaims to go")}
		r.queue.AddAfter(pool.Name, 10*time.Second) // no cache tells of the end of a claim that does not decode
		return r.writeStatus(ctx, pool, decision.Outcome{Pool: pool, Decision: decision.Decision{Blocked: waiting}}.Status())
	}
	return dropFinalizer(ctx, r.metadata, &metav1.PartialObjectMetadata{ObjectMeta: pool.ObjectMeta})
}

func dropFinalizer(ctx context.Context, client metadata.Interface, pool *metav1.PartialObjectMetadata) error {
	patch, err := controller.WithoutFinalizer(pool, karpenterv1beta1.Finalizer)
	if err == nil {
		_, err = client.Resource(poolResource).Patch(ctx, pool.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: name})
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("drop the finalizer: %w", err)
	}
	return nil
}

func (r *reconciler) deleteNodePool(
	ctx context.Context,
	pool *karpenterv1beta1.OpenshiftNodePool,
	live *metav1.PartialObjectMetadata,
) error {
	if live.DeletionTimestamp != nil {
		return nil
	}
	// A second delete may have turned the first into an orphaning one.
	fresh, err := r.metadata.Resource(poolResource).Get(ctx, pool.Name, metav1.GetOptions{})
	if err != nil || decision.Releases(fresh) {
		return err
	}
	return r.metadata.Resource(nodePoolResource).Delete(ctx, live.Name, metav1.DeleteOptions{
		PropagationPolicy: new(metav1.DeletePropagationBackground),
		Preconditions:     &metav1.Preconditions{UID: &live.UID, ResourceVersion: &live.ResourceVersion},
	})
}

// release gives up the NodePool and its fields, so that another manager's apply meets no conflict.
// It does not leave the owner to the garbage collector, which deletes a dependent that it had not seen yet.
func release(ctx context.Context, client metadata.Interface, live *metav1.PartialObjectMetadata) error {
	owners := slices.DeleteFunc(live.OwnerReferences, func(owner metav1.OwnerReference) bool { return isPool(owner) || owner.UID == live.UID })
	managers := slices.DeleteFunc(live.ManagedFields, isOurEntry)
	if len(managers) == 0 {
		// With no entry at all, the next apply would find every field owned by "before-first-apply".
		managers = []metav1.ManagedFieldsEntry{{
			Manager: name + "-released", Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: karpenterAPI.String(),
			FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(`{"f:metadata":{"f:finalizers":{}}}`),
		}}
	}
	patch, err := json.Marshal(map[string]map[string]any{"metadata": {
		"resourceVersion": live.ResourceVersion,
		"ownerReferences": owners,
		"managedFields":   managers,
		"annotations":     map[string]*string{marks.AskedStream: nil},
	}})
	if err == nil {
		_, err = client.Resource(nodePoolResource).Patch(ctx, live.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: name})
	}
	return err
}

func isPool(owner metav1.OwnerReference) bool {
	return schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).
		GroupKind() ==
		schema.GroupKind{
			Group: karpenterv1beta1.GroupName,
			Kind:  kinds.OpenshiftNodePool,
		}
}

func isOurEntry(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == name
}

// hasClaims asks the server whether any claim has a label.
func (r *reconciler) hasClaims(ctx context.Context, label, value string) (bool, error) {
	if len(validation.IsValidLabelValue(value)) > 0 {
		return false, nil // too long to be any claim's label
	}
	claims, err := r.metadata.Resource(nodeClaimResource).
		List(ctx, metav1.ListOptions{LabelSelector: labels.Set{label: value}.String(), Limit: 1})
	return err == nil && (len(claims.Items) > 0 || claims.Continue != ""), err
}
