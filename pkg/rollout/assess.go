package rollout

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ironpool-dev/ironpool/internal/fleet/disruption"
	"github.com/ironpool-dev/ironpool/internal/sdk/marks"
)

// state is one look at a pool, set against a snapshot.
type state struct {
	Progress
	started bool
	// blocked says that only a change of the budgets lets it go on.
	blocked bool
	// Only those of healthy claims: a Node can outlive its claim, and may never have booted.
	newNodes []corev1.Node
	// stream is the one that new nodes must run, or "" for any.
	stream string
}

func assess(ctx context.Context, clients Clients, snapshot *Snapshot, pods []Pods) (state, error) {
	now, err := look(ctx, clients, snapshot.pool)
	if err != nil {
		return state{}, err
	}
	s := compare(snapshot, now)
	if s.Replaced < s.Total {
		s.Obstacle, s.blocked = disruption.Obstacle(ctx, clients.Core, now.pool, now.claims)
	}
	for _, selected := range pods {
		if s.WaitingFor != "" {
			break
		}
		list, err := clients.Core.Pods(selected.Namespace).List(ctx, metav1.ListOptions{LabelSelector: selected.LabelSelector})
		if err != nil {
			return state{}, err
		}
		s.WaitingFor = podsPending(selected, list.Items, s.newNodes)
	}
	return s, nil
}

func compare(snapshot *Snapshot, now view) state {
	recorded, remaining := sets.New[types.UID](), sets.New[string]()
	for _, claim := range snapshot.claims {
		recorded.Insert(claim.UID)
	}
	for _, node := range snapshot.nodes {
		recorded.Insert(node.UID)
	}
	s := state{Progress: Progress{Total: max(len(snapshot.claims), len(snapshot.nodes))}, stream: marks.StreamAskedOf(now.pool)}
	for _, node := range now.nodes {
		if recorded.Has(node.UID) {
			remaining.Insert(node.Name)
		}
	}
	var unhealthy string
	oldClaims := 0
	for _, claim := range now.claims {
		if recorded.Has(claim.UID) {
			oldClaims++
			remaining.Insert(cmp.Or(claim.Status.NodeName, claim.Name))
			s.started = s.started || now.drift.IsOutdated(&claim) || claim.DeletionTimestamp != nil
		} else if step := now.missingStep(&claim); step != "" {
			unhealthy = cmp.Or(unhealthy, fmt.Sprintf("NodeClaim %s to %s", claim.Name, step))
		} else {
			s.Ready++
			s.newNodes = append(s.newNodes, *now.node(&claim))
		}
	}
	s.started = s.started || oldClaims < len(snapshot.claims)
	s.Replaced = max(0, s.Total-remaining.Len())

	switch replicas := now.pool.Spec.Replicas; {
	case remaining.Len() > 0 && !s.started:
		s.WaitingFor = "a node to drift"
	case remaining.Len() > 0:
		s.WaitingFor = "node " + sets.List(remaining)[0] + " to go"
	case unhealthy != "":
		s.WaitingFor = unhealthy
	case s.Ready == 0:
		s.WaitingFor = "the pool to have a node"
	case replicas != nil && int64(s.Ready) != *replicas:
		s.WaitingFor = fmt.Sprintf("the pool to be at its %d replicas", *replicas)
	}
	return s
}

// missingStep says what a claim must still do to count as a healthy new one.
func (v view) missingStep(claim *karpv1.NodeClaim) string {
	if claim.DeletionTimestamp != nil || v.drift.IsOutdated(claim) {
		return "be replaced"
	}
	for _, condition := range []string{karpv1.ConditionTypeLaunched, karpv1.ConditionTypeRegistered, karpv1.ConditionTypeInitialized} {
		if !holds(claim, condition) {
			return "be " + condition
		}
	}
	node := v.node(claim)
	if node == nil || !slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	}) {
		return "have a Ready node"
	}
	return ""
}

func podsPending(selected Pods, pods []corev1.Pod, newNodes []corev1.Node) string {
	pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
	if len(pods) == 0 {
		return fmt.Sprintf("a pod with %q in namespace %q", selected.LabelSelector, selected.Namespace)
	}
	for _, pod := range pods {
		onNewNode := slices.ContainsFunc(newNodes, func(node corev1.Node) bool { return node.Name == pod.Spec.NodeName })
		if pod.Status.Phase != corev1.PodRunning || !onNewNode {
			return fmt.Sprintf("pod %s/%s to be Running on a new node", pod.Namespace, pod.Name)
		}
	}
	return ""
}
