package decision

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ironpool-dev/ironpool/internal/fleet/drift"
)

const brakeBudget = "0"

// brake keeps an undo from costing the nodes that it spares. Karpenter takes a moment to find that they have
// not drifted after all. If the same edit lifts a budget or a limit, it could replace them in that moment.
// So until their marks have been gone for a while, the NodePool is written with a budget of 0.
func (s situation) brake(decided *Decision) error {
	if s.NodePool == nil {
		return nil
	}
	next, live := decided.Next.Spec, s.NodePool.Spec
	samePace := reflect.DeepEqual(next.Disruption.Budgets, live.Disruption.Budgets) && equality.Semantic.DeepEqual(next.Limits, live.Limits)
	decided.HasWrongMarks = s.fleet.hasWronglyMarked(decided.Next)
	if samePace || (!decided.HasWrongMarks && !s.HadWrongMarks) {
		return nil
	}
	decided.braked = true
	return unstructured.SetNestedSlice(decided.NodePool.Object, []any{map[string]any{"nodes": brakeBudget}}, "spec", "disruption", "budgets")
}

// MayBeBraked says whether a NodePool has the brake's budget. A pool may also ask for that itself.
func MayBeBraked(nodePool *karpv1.NodePool) bool {
	return reflect.DeepEqual(nodePool.Spec.Disruption.Budgets, []karpv1.Budget{{Nodes: brakeBudget}})
}

// hasWronglyMarked says whether Karpenter has marked a claim as differing from its NodePool, though it fits next.
func (f Fleet) hasWronglyMarked(next *karpv1.NodePool) bool {
	if !slices.ContainsFunc(f.claims, drift.IsMarked) {
		return false // Every sync asks this, and most need not hash the template for it.
	}
	hash, judge := next.Hash(), drift.Against(next)
	return slices.ContainsFunc(f.claims, func(claim *karpv1.NodeClaim) bool {
		isMarked := claim.DeletionTimestamp == nil && drift.IsMarked(claim) && !drift.IsMarkedForItsClass(claim)
		return isMarked && hashOf(claim) == hash && !judge.FailsRequirements(claim)
	})
}
