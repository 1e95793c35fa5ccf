// Package nodepool reads the state of OpenshiftNodePools, indexes them and waits for them.
package nodepool

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	karpenterclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/sdk/await"
)

// IsReady says whether the pool's current spec has been judged Ready: the condition is True, and its
// own observedGeneration is the pool's generation. A pool that is being deleted is not Ready.
func IsReady(pool *karpenterv1beta1.OpenshiftNodePool) bool {
	return notReady(pool) == ""
}

// WaitReady waits until IsReady holds for the named pool, and returns it. It outlasts a restart of
// the server. When ctx ends, the error wraps ctx's and reports the last state seen.
// A pool that is missing, or goes, is a NotFound error.
func WaitReady(
	ctx context.Context,
	pools karpenterclient.OpenshiftNodePoolInterface,
	name string,
) (*karpenterv1beta1.OpenshiftNodePool, error) {
	pool, err := await.Object(ctx, pools, name, func(pool *karpenterv1beta1.OpenshiftNodePool) (string, error) {
		return notReady(pool), nil
	})
	if err != nil {
		return nil, fmt.Errorf("wait until OpenshiftNodePool %q is Ready: %w", name, err)
	}
	return pool, nil
}

func notReady(pool *karpenterv1beta1.OpenshiftNodePool) string {
	ready := meta.FindStatusCondition(pool.Status.Conditions, karpenterv1beta1.ConditionReady)
	switch {
	case pool.DeletionTimestamp != nil:
		return "being deleted"
	case ready == nil:
		return "no Ready condition (is the node pool controller running?)"
	case ready.ObservedGeneration != pool.Generation:
		return fmt.Sprintf("Ready=%s for generation %d, but the spec is at %d", ready.Status, ready.ObservedGeneration, pool.Generation)
	case ready.Status != metav1.ConditionTrue:
		return fmt.Sprintf("Ready=%s, %s: %s", ready.Status, ready.Reason, ready.Message)
	}
	return ""
}
