package nodepool_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/clientset/versioned/fake"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/nodepool"
)

// judged is the pool "p" at generation 2 with a verdict on the given generation.
func judged(status metav1.ConditionStatus, generation int64) *karpenterv1beta1.OpenshiftNodePool {
	pool := fixture.Pool("p")
	pool.Generation = 2
	pool.Status.Conditions = []metav1.Condition{
		{
			Type:               karpenterv1beta1.ConditionReady,
			Status:             status,
			ObservedGeneration: generation,
			Reason:             "NodeClassNotFound",
			Message:            "no such class",
		},
	}
	return pool
}

func ExampleWaitReady() {
	pool := &karpenterv1beta1.OpenshiftNodePool{ObjectMeta: metav1.ObjectMeta{Name: "general"}}
	pool.Status.Conditions = []metav1.Condition{{Type: "Ready", Status: "False", Reason: "NodeClassNotFound", Message: "no such class"}}
	pools := fake.NewClientset(pool).KarpenterV1beta1().OpenshiftNodePools()
	ctx, cancel := context.WithTimeout(context.Background(), 100*time.Millisecond)
	defer cancel()
	_, err := nodepool.WaitReady(ctx, pools, "general")
	fmt.Println(err)
	// Output: wait until OpenshiftNodePool "general" is Ready: context deadline exceeded; last seen: Ready=False, NodeClassNotFound: no such class
}

func TestIsReady(t *testing.T) {
	deleted := judged(metav1.ConditionTrue, 2)
	deleted.DeletionTimestamp = new(metav1.Now())
	require.True(t, nodepool.IsReady(judged(metav1.ConditionTrue, 2)))
	for _, pool := range []*karpenterv1beta1.OpenshiftNodePool{
		fixture.Pool("p"), deleted, judged(metav1.ConditionTrue, 1), judged(metav1.ConditionUnknown, 2),
	} {
		require.False(t, nodepool.IsReady(pool), "%+v", pool)
	}
}

func TestWaitReady(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pools := fake.NewClientset(judged(metav1.ConditionTrue, 1)).KarpenterV1beta1().OpenshiftNodePools()
		_, err := nodepool.WaitReady(testenv.Context(t), pools, "p")
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.ErrorContains(t, err, "Ready=True for generation 1, but the spec is at 2")

		done := make(chan error)
		go func() {
			_, err := nodepool.WaitReady(testenv.Context(t), pools, "p")
			done <- err
		}()
		synctest.Wait()
		testenv.Must(pools.UpdateStatus(t.Context(), judged(metav1.ConditionTrue, 2), metav1.UpdateOptions{}))(t)
		require.NoError(t, <-done)

		_, err = nodepool.WaitReady(testenv.Context(t), pools, "missing")
		require.True(t, apierrors.IsNotFound(err), "%v", err)
	})
}
