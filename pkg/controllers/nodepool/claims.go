package nodepool

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ironpool-dev/ironpool/internal/fleet/controller"
	"github.com/ironpool-dev/ironpool/internal/sdk/marks"
)

// claimKeeper sees to it that claims outlast a backup and a restore. Only a claim's status names its machine, and only
// its owner ends it with its NodePool. Velero drops both.
type claimKeeper struct {
	*reconciler
	claimQueue controller.Queue[string]
}

func watchClaims(ctx context.Context, r *reconciler) (claimKeeper, error) {
	k := claimKeeper{r, controller.NewQueue[string](ctx)}
	wake := func(claim *karpv1.NodeClaim) {
		if needsMark(claim) || needsOwner(claim) {
			k.claimQueue.Add(claim.Name)
		}
	}
	return k, errors.Join(
		controller.OnObject(r.claims, wake),
		controller.OnChange(r.nodePools, func(old, current *karpv1.NodePool) {
			if current == nil || (old != nil && old.UID == current.UID && isRendered(old) == isRendered(current)) {
				return
			}
			claims, err := controller.Indexed[*karpv1.NodeClaim](r.claims, byPool, current.Name)
			if err != nil {
				klog.FromContext(ctx).Error(err, "Cannot find the claims of a NodePool")
			}
			for _, claim := range claims {
				wake(claim)
			}
		}),
	)
}

func isRendered(nodePool *karpv1.NodePool) bool {
	return slices.ContainsFunc(nodePool.OwnerReferences, isPool)
}

// needsMark waits for the launch, before which the status has nothing to keep.
func needsMark(claim *karpv1.NodeClaim) bool {
	return claim.DeletionTimestamp == nil && claim.Status.ProviderID != "" && claim.Annotations[controller.AnnotationRestoreStatus] == ""
}

func needsOwner(claim *karpv1.NodeClaim) bool {
	return claim.DeletionTimestamp == nil && len(claim.OwnerReferences) == 0
}

// tend marks the claims of our pools. It gives an owner to those, and to any other that Velero has restored.
func (k claimKeeper) tend(ctx context.Context, claimName string) error {
	claim, err := fromCache(k.claims, "", claimName)
	if claim == nil {
		return err
	}
	nodePool, err := fromCache(k.nodePools, "", claim.Labels[karpv1.NodePoolLabelKey])
	if nodePool == nil {
		return err
	}
	var change metav1.PartialObjectMetadata
	if needsMark(claim) && isRendered(nodePool) {
		change.Annotations = map[string]string{controller.AnnotationRestoreStatus: "true"}
	}
	if needsOwner(claim) && (isRendered(nodePool) || claim.Labels[marks.LabelRestored] != "") {
		// A deletion with --cascade=orphan takes the owner off too, and the cache may not show that deletion yet.
		live, err := k.karpenter.NodePools().Get(ctx, nodePool.Name, metav1.GetOptions{})
		if err != nil || live.UID != nodePool.UID || live.DeletionTimestamp != nil {
			return client.IgnoreNotFound(err)
		}
		change.ResourceVersion, change.OwnerReferences = claim.ResourceVersion, []metav1.OwnerReference{{
			APIVersion: karpenterAPI.String(), Kind: "NodePool", Name: live.Name, UID: live.UID, BlockOwnerDeletion: new(true),
		}}
	}
	if len(change.Annotations)+len(change.OwnerReferences) == 0 {
		return nil
	}
	patch, err := json.Marshal(change)
	if err != nil {
		return err
	}
	written, err := k.metadata.Resource(nodeClaimResource).Patch(ctx, claimName, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: name})
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	return controller.AwaitWrite(ctx, k.claims, written)
}

// deleteOwnerless is for a deleted pool whose NodePool is gone. It says whether any claim is left.
// The garbage collector deletes those that had the NodePool for their owner, but a restored one may have had none.
func (r *reconciler) deleteOwnerless(ctx context.Context, poolName string) (isAnyLeft bool, err error) {
	ofPool, noClaimCanHaveIt := labels.ValidatedSelectorFromSet(labels.Set{karpv1.NodePoolLabelKey: poolName})
	if noClaimCanHaveIt != nil {
		return false, nil //nolint:nilerr // The name is too long for a label.
	}
	claims, err := r.metadata.Resource(nodeClaimResource).List(ctx, metav1.ListOptions{LabelSelector: ofPool.String()})
	if err != nil {
		return false, err
	}
	for _, claim := range claims.Items {
		if len(claim.OwnerReferences) == 0 && claim.DeletionTimestamp == nil {
			unchanged := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &claim.UID, ResourceVersion: &claim.ResourceVersion}}
			err = errors.Join(err, client.IgnoreNotFound(r.metadata.Resource(nodeClaimResource).Delete(ctx, claim.Name, unchanged)))
		}
	}
	return len(claims.Items) > 0, err
}
