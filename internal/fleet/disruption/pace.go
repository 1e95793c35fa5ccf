package disruption

import (
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ironpool-dev/ironpool/internal/fleet/drift"
)

// Pool is a NodePool and its machines.
type Pool struct {
	NodePool *karpv1.NodePool
	// Claims are all of the pool's, also those that are going.
	Claims []*karpv1.NodeClaim
	// Nodes may be nil. Each claim's annotations then stand for its node's.
	Nodes []*corev1.Node
}

// Pace is how fast outdated nodes can be replaced now.
type Pace struct {
	// AtOnce is 0 while something blocks it.
	AtOnce int
	// Forever says that it stays blocked until someone changes something.
	Forever bool
	// Field is the one that blocks it for ever, if the NodePool has it.
	Field string
	Text  string
}

// The fields that set the pace.
const (
	BudgetsField = "spec.disruption.budgets"
	LimitsField  = "spec.limits"
)

// Pace returns the slowest of what the budgets, the limits and the nodes' annotations allow for some outdated claims.
func (p Pool) Pace(outdated []*karpv1.NodeClaim) Pace {
	pace := byBudgets(p.NodePool.Spec.Disruption.Budgets, len(p.Claims))
	if pace.Forever {
		pace.Field = BudgetsField
		return pace
	}
	if limited, isLimited := p.byLimits(outdated); isLimited && (limited.Forever || limited.AtOnce < pace.AtOnce) {
		pace = limited
	}
	pinned := p.pinned(outdated)
	if pinned > 0 && pinned == len(outdated) && !pace.Forever {
		return Pace{Forever: true, Text: "blocked by the nodes' annotation " + karpv1.DoNotDisruptAnnotationKey}
	}
	if pinned > 0 {
		pace.Text += fmt.Sprintf("; %d of them blocked by the annotation %s", pinned, karpv1.DoNotDisruptAnnotationKey)
	}
	return pace
}

// pinned counts the claims whose nodes Karpenter may not disrupt.
func (p Pool) pinned(claims []*karpv1.NodeClaim) (count int) {
	annotations := map[string]map[string]string{}
	for _, node := range p.Nodes {
		annotations[node.Name] = node.Annotations
	}
	for _, claim := range claims {
		has, hasNode := annotations[claim.Status.NodeName]
		if !hasNode {
			has = claim.Annotations
		}
		if has[karpv1.DoNotDisruptAnnotationKey] == "true" {
			count++
		}
	}
	return count
}

// Outdated returns the claims that Karpenter is to replace, and has not begun to.
func (p Pool) Outdated() []*karpv1.NodeClaim {
	return drift.Against(p.NodePool).Outdated(drift.Staying(p.Claims))
}

// byBudgets evaluates the budgets of a pool with that many nodes, for the reason Drifted.
func byBudgets(budgets []karpv1.Budget, nodes int) Pace {
	pace := Pace{AtOnce: nodes, Text: "all at once, since no budget limits it now"}
	for i, budget := range budgets {
		name := fmt.Sprintf("spec.disruption.budgets[%d]", i)
		allowed, err := budget.GetAllowedDisruptions(clock.RealClock{}, nodes)
		if err != nil {
			return Pace{
				Forever: true,
				Text:    fmt.Sprintf("blocked, since Karpenter cannot read the budget %s with its schedule %q", name, ptr.Deref(budget.Schedule, "")),
			}
		}
		if !covers(budget, karpv1.DisruptionReasonDrifted) {
			continue
		}
		switch {
		case allowed == 0 && nodes > 0 && pace.AtOnce > 0:
			pace = Pace{Text: fmt.Sprintf("blocked by the budget %s, which allows %s nodes", name, budget.Nodes)}
			if budget.Schedule != nil {
				pace.Text += fmt.Sprintf(" on the schedule %q", *budget.Schedule)
			}
		case allowed < pace.AtOnce || (allowed == pace.AtOnce && allowed > 0):
			pace = Pace{AtOnce: allowed, Text: fmt.Sprintf("%d at a time, by the budget %s", allowed, name)}
		}
	}
	if pace.AtOnce > 0 || nodes == 0 {
		return pace
	}
	if open := gaps(closedTo(budgets, karpv1.DisruptionReasonDrifted), time.Now().UTC().Truncate(time.Minute)); len(open) > 0 {
		pace.Text += ", until " + open[0].from.Format("Mon 2 Jan 15:04 UTC")
	} else {
		pace.Forever, pace.Text = true, pace.Text+", at every hour"
	}
	return pace
}

// DescribeBudgets says how fast the budgets let a pool of any size be replaced now.
func DescribeBudgets(budgets []karpv1.Budget) string {
	var amounts []string
	for _, budget := range budgets {
		isActive, unreadable := budget.IsActive(clock.RealClock{})
		if unreadable != nil || (isActive && len(closedTo([]karpv1.Budget{budget}, karpv1.DisruptionReasonDrifted)) > 0) {
			return byBudgets(budgets, 1).Text
		}
		if isActive && covers(budget, karpv1.DisruptionReasonDrifted) {
			amounts = append(amounts, budget.Nodes)
		}
	}
	switch len(amounts) {
	case 0:
		return "all at once, since no budget limits it now"
	case 1:
		return amounts[0] + " at a time"
	default:
		return "the least of " + strings.Join(amounts, " and ") + " at a time"
	}
}
