package disruption

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/awslabs/operatorpkg/status"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/gentype"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// recent is how long an Event counts. Karpenter repeats one while its cause lasts.
const recent = 16 * time.Minute

// Obstacle says what keeps a pool from having only current nodes, and all of them, or returns "". claims are all of the pool's.
func Obstacle(ctx context.Context, core corev1client.CoreV1Interface, nodePool *karpv1.NodePool, claims []karpv1.NodeClaim) (text string, forever bool) {
	pool := Pool{NodePool: nodePool, Claims: gentype.ToPointerSlice(claims)}
	if class := nodePool.StatusConditions(status.WithObservedOnly()).Get(karpv1.ConditionTypeNodeClassReady); class.IsFalse() {
		return fmt.Sprintf("its class %q is not ready: %s", nodePool.Spec.Template.Spec.NodeClassRef.Name, class.Message), false
	}
	if failure := LaunchFailure(pool.Claims); failure != "" {
		return failure, false
	}
	for _, claim := range claims {
		if claim.DeletionTimestamp != nil && claim.Status.NodeName != "" {
			return latestEvent(ctx, core, "FailedDraining", "an eviction on", func(event corev1.Event) bool {
				return event.InvolvedObject.Name == claim.Status.NodeName
			}), false
		}
	}
	if text, forever = pool.blockedReplacement(ctx, core); text != "" {
		return text, forever
	}
	if shortfall := Shortfall(nodePool); shortfall != "" {
		return shortfall, true
	}
	// Karpenter deletes a claim for which there is no machine at once, so only an Event tells of it.
	return latestEvent(ctx, core, "InsufficientCapacityError", "a failed launch of", func(event corev1.Event) bool {
		suffix, ofPool := strings.CutPrefix(event.InvolvedObject.Name, nodePool.Name+"-")
		return ofPool && !strings.Contains(suffix, "-")
	}), false
}

func (p Pool) blockedReplacement(ctx context.Context, core corev1client.CoreV1Interface) (text string, forever bool) {
	outdated := p.Outdated()
	if len(outdated) == 0 {
		return "", false
	}
	// Someone may have taken do-not-disrupt off a Node, so a claim's own does not settle it.
	nodes, unread := core.Nodes().List(ctx, metav1.ListOptions{LabelSelector: labels.Set{karpv1.NodePoolLabelKey: p.NodePool.Name}.String()})
	if unread == nil {
		p.Nodes = gentype.ToPointerSlice(nodes.Items)
	}
	if pace := p.Pace(outdated); pace.AtOnce == 0 {
		if expiry := Expiry(outdated); expiry != "" {
			pace.Text += "; " + expiry
		}
		return pace.Text, pace.Forever && (pace.Field != "" || unread == nil)
	}
	waiting := sets.New[string]()
	for _, claim := range outdated {
		waiting.Insert(claim.Name, claim.Status.NodeName)
	}
	return latestEvent(ctx, core, "DisruptionBlocked", "an eviction on", func(event corev1.Event) bool {
		isAboutPods := strings.Contains(strings.ToLower(event.Message), "pod") || strings.Contains(event.Message, "do-not-disrupt")
		return isAboutPods && waiting.Has(event.InvolvedObject.Name)
	}), false
}

// latestEvent describes the last of Karpenter's recent Events that has a reason and matches, or returns "".
func latestEvent(ctx context.Context, core corev1client.EventsGetter, reason, what string, matches func(corev1.Event) bool) string {
	events, err := core.Events(metav1.NamespaceDefault).List(ctx, metav1.ListOptions{FieldSelector: "reason=" + reason})
	if err != nil {
		return "Karpenter's Events might tell more, but cannot be read: " + err.Error()
	}
	for _, event := range slices.Backward(events.Items) {
		if event.Reason == reason && matches(event) && time.Since(event.LastTimestamp.Time) < recent {
			return fmt.Sprintf("%s %s: %s", what, event.InvolvedObject.Name, event.Message)
		}
	}
	return ""
}
