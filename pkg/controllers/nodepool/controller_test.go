package nodepool

import (
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
)

func TestOnlyARepeatedRefusalIsLeftToTheBackoff(t *testing.T) {
	pool := func(generation int64, reason string) *karpenterv1beta1.OpenshiftNodePool {
		p := fixture.Pool("p")
		p.Generation, p.Status.Conditions = generation, []metav1.Condition{{Type: karpenterv1beta1.ConditionReady, Reason: reason}}
		return p
	}
	refused := pool(1, karpenterv1beta1.ReasonNodePoolRefused)
	madeAgain := refused.DeepCopy()
	madeAgain.UID = "another"

	require.True(t, stillRefused(refused, refused))
	require.False(t, stillRefused(nil, refused))
	require.False(t, stillRefused(refused, madeAgain))
	require.False(t, stillRefused(refused, pool(2, karpenterv1beta1.ReasonNodePoolRefused)))
	require.False(t, stillRefused(refused, pool(1, karpenterv1beta1.ReasonAwaitingKarpenter)))
}
