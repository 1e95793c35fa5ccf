package rollout

import (
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

func TestANodeWithoutAClaimIsNoNewNode(t *testing.T) {
	old := karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{UID: "old"}}
	claim := karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{UID: "new"}, Status: karpv1.NodeClaimStatus{NodeName: "claimed"}}
	for _, condition := range []string{karpv1.ConditionTypeLaunched, karpv1.ConditionTypeRegistered, karpv1.ConditionTypeInitialized} {
		claim.StatusConditions().SetTrue(condition)
	}
	ready := corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}}
	claimed := corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "claimed"}, Status: ready}
	leftOver := corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "left-over"}}

	got := compare(
		&Snapshot{claims: []karpv1.NodeClaim{old}},
		view{pool: &karpv1.NodePool{}, claims: []karpv1.NodeClaim{claim}, nodes: []corev1.Node{leftOver, claimed}},
	)
	require.Equal(t, Progress{Replaced: 1, Total: 1, Ready: 1}, got.Progress)
	require.Equal(t, []corev1.Node{claimed}, got.newNodes)
}
