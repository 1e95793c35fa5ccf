package status

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/gentype"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
	"github.com/ironpool-dev/ironpool/internal/fleet/disruption"
	"github.com/ironpool-dev/ironpool/internal/fleet/drift"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/await"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
	"github.com/ironpool-dev/ironpool/pkg/nodepool"
)

// NodePool is the kind of Karpenter's own pools.
const NodePool = "NodePool"

// addPools adds our pools, and the NodePools that are no pool's.
func (c *Client) addPools(ctx context.Context, overview *Overview, selection Selection) ([]string, error) {
	pools, ours, err := c.listPools(ctx, selection)
	if err != nil {
		return nil, err
	}
	if selection.WithoutNodes && len(pools) == len(selection.Pools) {
		for _, pool := range pools {
			overview.Pools = append(overview.Pools, Pool{Kind: kinds.OpenshiftNodePool, Name: pool.Name, Verdict: readiness(pool)})
		}
		return selection.Pools, nil
	}

	// These are read after the pools, so that they are no older than the status which calls a pool Ready.
	nodePools, claims, err := c.listKarpenters(ctx)
	if err != nil {
		return nil, err
	}
	selector, err := labels.Parse(selection.LabelSelector)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(nodePools)) {
		isChosen := (len(selection.Pools) == 0 || slices.Contains(selection.Pools, name)) && selector.Matches(labels.Set(nodePools[name].Labels))
		if isChosen && !ours.Has(name) {
			pools = append(pools, asPool(nodePools[name]))
		}
	}
	var found []string
	for _, pool := range pools {
		described := Pool{Name: pool.Name, Verdict: readiness(pool)}
		if !selection.WithoutNodes {
			described = c.describePool(ctx, pool, nodePools[pool.Name], claims[pool.Name])
		}
		if described.Kind = kinds.OpenshiftNodePool; pool.Kind == NodePool {
			described.Kind = NodePool
		}
		overview.Pools, found = append(overview.Pools, described), append(found, pool.Name)
	}
	return found, nil
}

// listPools returns the chosen pools, and the names of all. A cluster may have Karpenter and none of our CRDs.
func (c *Client) listPools(ctx context.Context, selection Selection) (chosen []*karpenterv1beta1.OpenshiftNodePool, all sets.Set[string], err error) {
	list, listErr := c.cs.KarpenterV1beta1().OpenshiftNodePools().List(ctx, metav1.ListOptions{})
	if apierrors.IsNotFound(listErr) || apierrors.IsForbidden(listErr) {
		if resource, err := await.ResourceOf(ctx, c.kube.DiscoveryClient, kinds.Named(kinds.OpenshiftNodePool).GroupVersionKind); resource == nil {
			return nil, nil, err
		}
	}
	selector, err := labels.Parse(selection.LabelSelector)
	if err := errors.Join(listErr, err); err != nil {
		return nil, nil, err
	}
	_, names := keep(list.Items, nil)
	chosen, _ = keep(list.Items, selection.Pools)
	return slices.DeleteFunc(chosen, func(pool *karpenterv1beta1.OpenshiftNodePool) bool { return !selector.Matches(labels.Set(pool.Labels)) }), sets.New(names...), nil
}

// listKarpenters returns the NodePools and their claims, by the pool's name.
func (c *Client) listKarpenters(ctx context.Context) (map[string]*karpv1.NodePool, map[string][]karpv1.NodeClaim, error) {
	nodePools, claims := map[string]*karpv1.NodePool{}, map[string][]karpv1.NodeClaim{}
	nodePoolList, poolsErr := c.karpenter.NodePools().List(ctx, metav1.ListOptions{})
	claimList, claimsErr := c.karpenter.NodeClaims().List(ctx, metav1.ListOptions{})
	if err := errors.Join(poolsErr, claimsErr); apierrors.IsForbidden(err) {
		// A hub has no Karpenter, and a role for it has no right to that.
		if resource, discoveryErr := await.ResourceOf(ctx, c.kube.DiscoveryClient, decision.NodePools.GroupVersion().WithKind(NodePool)); resource == nil {
			return nil, nil, discoveryErr
		}
		return nil, nil, err
	} else if apierrors.IsNotFound(err) {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	for _, nodePool := range nodePoolList.Items {
		nodePools[nodePool.Name] = &nodePool
	}
	for _, claim := range claimList.Items {
		name := claim.Labels[karpv1.NodePoolLabelKey]
		claims[name] = append(claims[name], claim)
	}
	return nodePools, claims, nil
}

// asPool returns as much of a plain NodePool as a verdict needs: it is a pool with no rendering.
func asPool(nodePool *karpv1.NodePool) *karpenterv1beta1.OpenshiftNodePool {
	pool := &karpenterv1beta1.OpenshiftNodePool{ObjectMeta: nodePool.ObjectMeta}
	class := nodePool.Spec.Template.Spec.NodeClassRef
	pool.Kind, pool.Spec.Replicas = NodePool, nodePool.Spec.Replicas
	pool.Spec.Template.Spec.NodeClassRef = karpenterv1beta1.NodeClassReference{Group: class.Group, Kind: class.Kind, Name: class.Name}
	pool.Status = karpenter.MirrorStatus(pool, nodePool)
	return pool
}

func (c *Client) describePool(
	ctx context.Context,
	pool *karpenterv1beta1.OpenshiftNodePool,
	nodePool *karpv1.NodePool,
	claims []karpv1.NodeClaim,
) Pool {
	described := Pool{
		Name: pool.Name, Replicas: pool.Spec.Replicas, Release: pool.Status.Release,
		StreamAsked: pool.Spec.OSImageStream.Name, StreamRunning: pool.Status.OSImageStream.Name,
	}
	if nodePool == nil {
		described.Verdict = cmp.Or(fromConditions(pool), Verdict{Cause: "it has no NodePool"})
		return described
	}
	if pool.Kind != NodePool && !metav1.IsControlledBy(nodePool, pool) {
		described.Verdict = cmp.Or(fromConditions(pool), Verdict{Cause: "the NodePool of its name is not this pool's, as after an uninstall"})
		return described
	}
	described.Outdated = len(drift.Against(nodePool).Outdated(gentype.ToPointerSlice(claims)))
	for _, claim := range claims {
		if claim.StatusConditions().IsTrue(karpv1.ConditionTypeInitialized) && claim.DeletionTimestamp == nil {
			described.Nodes++
		}
	}

	switch described.Verdict = fromConditions(pool); {
	case described.Cause != "":
	case described.Outdated > 0:
		described.Cause = fmt.Sprintf("%d of %d nodes are outdated", described.Outdated, len(claims))
	case pool.Spec.Replicas != nil && (int64(described.Nodes) != *pool.Spec.Replicas || len(claims) != described.Nodes):
		described.Cause = fmt.Sprintf("%d of %d NodeClaims are up, for %d replicas", described.Nodes, len(claims), *pool.Spec.Replicas)
	case len(claims) != described.Nodes:
		described.Cause = fmt.Sprintf("%d of %d NodeClaims are up", described.Nodes, len(claims))
	default:
		described.Verdict = c.fromClass(ctx, pool, nodePool, claims)
		return described
	}
	if obstacle, forever := disruption.Obstacle(ctx, c.kube.CoreV1(), nodePool, claims); obstacle != "" {
		described.Cause += "; " + obstacle
		described.Failed = described.Failed || (forever && nodepool.IsReady(pool))
	}
	return described
}

// fromClass is the last word on a pool against which nothing else speaks.
func (c *Client) fromClass(ctx context.Context, pool *karpenterv1beta1.OpenshiftNodePool, nodePool *karpv1.NodePool, claims []karpv1.NodeClaim) Verdict {
	lag, err := c.classLag(ctx, pool, nodePool, claims)
	switch {
	case apierrors.IsForbidden(err):
		return Verdict{Cause: "whether its class has changed is not known: " + err.Error(), Failed: true}
	case err != nil:
		return Verdict{Cause: "its class cannot be read: " + err.Error()}
	default:
		return Verdict{Done: lag == "", Cause: lag}
	}
}

// lasting are the reasons that only a change by the user ends.
var lasting = []string{
	karpenterv1beta1.ReasonNameConflict, karpenterv1beta1.ReasonInvalidSpec, karpenterv1beta1.ReasonValidationFailed,
	karpenterv1beta1.ReasonNodePoolDeleted, karpenterv1beta1.ReasonWrongStream, karpenterv1beta1.ReasonClassDecides,
	karpenterv1beta1.ReasonConfigNotDelivered,
}

// readiness is the verdict on a pool's Ready condition alone.
func readiness(pool *karpenterv1beta1.OpenshiftNodePool) Verdict {
	if nodepool.IsReady(pool) {
		return Verdict{Done: true}
	}
	return fromConditions(pool)
}

// fromConditions returns the zero Verdict if the pool's status has nothing against it.
func fromConditions(pool *karpenterv1beta1.OpenshiftNodePool) Verdict {
	ready := meta.FindStatusCondition(pool.Status.Conditions, karpenterv1beta1.ConditionReady)
	inEffect := meta.FindStatusCondition(pool.Status.Conditions, karpenterv1beta1.ConditionMachineConfigInEffect)
	switch {
	case pool.DeletionTimestamp != nil:
		return Verdict{Cause: beingDeleted, Failed: true}
	case ready == nil:
		return Verdict{Cause: "no Ready condition (is the node pool controller running?)"}
	case ready.ObservedGeneration != pool.Generation:
		return Verdict{Cause: "no verdict on the current spec (is the node pool controller running?)"}
	case ready.Status == metav1.ConditionUnknown:
		return Verdict{Cause: "Karpenter has not judged the current spec yet"}
	case ready.Status != metav1.ConditionTrue:
		refused := meta.IsStatusConditionFalse(pool.Status.Conditions, karpenterv1beta1.ConditionValidationSucceeded)
		return Verdict{Cause: ready.Reason + ": " + ready.Message, Failed: refused || slices.Contains(lasting, ready.Reason)}
	case inEffect != nil && slices.Contains(lasting, inEffect.Reason):
		return Verdict{Cause: inEffect.Reason + ": " + inEffect.Message, Failed: true}
	}
	return Verdict{}
}
