package disruption

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ironpool-dev/ironpool/internal/marks"
)

// Pace is how fast the budgets let outdated nodes be replaced now.
type Pace struct {
	// AtOnce is 0 while a budget blocks it.
	AtOnce int
	// Forever says that it stays blocked until the budgets are changed.
	Forever bool
	Text    string
}

// PaceOf evaluates the budgets of a pool with that many nodes, for the reason Drifted.
func PaceOf(budgets []karpv1.Budget, nodes int) Pace {
	pace := Pace{AtOnce: nodes, Text: "all at once, since no budget limits it now"}
	var closed []karpv1.Budget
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
		if strings.Trim(budget.Nodes, "0%") == "" {
			closed = append(closed, budget)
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
	if open := gaps(closed, time.Now().UTC().Truncate(time.Minute)); len(open) > 0 {
		pace.Text += ", until " + open[0].from.Format("Mon 2 Jan 15:04 UTC")
	} else {
		pace.Forever, pace.Text = true, pace.Text+", at every hour"
	}
	return pace
}

// recent is how long an Event counts. Karpenter repeats one while its cause lasts.
const recent = 16 * time.Minute

// Obstacle says what keeps a pool's outdated nodes from going, or returns "". claims are all of the pool's.
func Obstacle(
	ctx context.Context,
	core corev1client.EventsGetter,
	nodePool *karpv1.NodePool,
	claims []karpv1.NodeClaim,
) (text string, forever bool) {
	waiting := sets.New[string]()
	var draining string
	for _, claim := range claims {
		if claim.DeletionTimestamp != nil {
			draining = cmp.Or(draining, claim.Status.NodeName)
		}
		if claim.DeletionTimestamp != nil || marks.Outdated(nodePool, &claim) {
			waiting.Insert(claim.Name, claim.Status.NodeName)
		}
	}
	if waiting.Len() == 0 {
		return "", false
	}
	if pace := PaceOf(nodePool.Spec.Disruption.Budgets, len(claims)); pace.AtOnce == 0 && draining == "" {
		return pace.Text, pace.Forever
	}
	reason := "DisruptionBlocked"
	if draining != "" {
		reason, waiting = "FailedDraining", sets.New(draining)
	}
	events, err := core.Events(metav1.NamespaceDefault).List(ctx, metav1.ListOptions{FieldSelector: "reason=" + reason})
	if err != nil {
		return "perhaps an eviction, but Karpenter's Events cannot be read: " + err.Error(), false
	}
	for _, event := range slices.Backward(events.Items) {
		aboutPods := draining != "" || strings.Contains(strings.ToLower(event.Message), "pod") ||
			strings.Contains(event.Message, "do-not-disrupt")
		if event.Reason == reason && aboutPods && waiting.Has(event.InvolvedObject.Name) && time.Since(event.LastTimestamp.Time) < recent {
			return fmt.Sprintf("an eviction on %s: %s", event.InvolvedObject.Name, event.Message), false
		}
	}
	return "", false
}
