package disruption

import (
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// Reasons returns those for which Karpenter disrupts a pool's nodes, where its budgets allow.
func Reasons(nodePool *karpv1.NodePool) []karpv1.DisruptionReason {
	reasons := []karpv1.DisruptionReason{karpv1.DisruptionReasonDrifted, karpv1.DisruptionReasonEmpty, karpv1.DisruptionReasonUnderutilized}
	switch consolidation := nodePool.Spec.Disruption; {
	case nodePool.Spec.Replicas != nil || consolidation.ConsolidateAfter.Duration == nil:
		return reasons[:1]
	case consolidation.ConsolidationPolicy == karpv1.ConsolidationPolicyWhenEmpty:
		return reasons[:2]
	default:
		return reasons
	}
}

// tuning is the most by which consolidateAfter may shrink unremarked. Nodes that go that much sooner were about to go anyway.
const tuning = time.Hour

// WidensConsolidation returns the fields by which an edit lets Karpenter remove nodes that it keeps today.
func WidensConsolidation(live, next *karpv1.NodePool) []string {
	const afterField, policyField = "spec.disruption.consolidateAfter", "spec.disruption.consolidationPolicy"
	was, is, fields := live.Spec.Disruption, next.Spec.Disruption, sets.New[string]()
	for _, reason := range Reasons(next)[1:] {
		if len(gaps(closedTo(is.Budgets, reason), epoch)) == 0 {
			continue // A budget still forbids it at every hour.
		}
		if was.ConsolidateAfter.Duration == nil || *was.ConsolidateAfter.Duration-*is.ConsolidateAfter.Duration > tuning {
			fields.Insert(afterField)
		}
		isWider := was.ConsolidationPolicy != is.ConsolidationPolicy && was.ConsolidationPolicy != karpv1.ConsolidationPolicyWhenEmptyOrUnderutilized
		if isWider && reason == karpv1.DisruptionReasonUnderutilized {
			fields.Insert(policyField)
		}
		if OpensSooner(is.Budgets, was.Budgets, reason) {
			fields.Insert(BudgetsField)
		}
	}
	return sets.List(fields)
}
