package nodepool

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

const (
	// claimGrace is how long Karpenter may take over a static pool's first claim.
	claimGrace      = 20 * time.Second
	noClaimsMessage = "Karpenter has made no NodeClaim for this pool's replicas. " +
		"Those need its feature gate StaticCapacity, which is off by default. HyperShift leaves it off"
)

// idlePools remembers since when each Ready static pool has had no claim.
type idlePools struct{ since sync.Map }

func (i *idlePools) forget(poolName string) { i.since.Delete(poolName) }

func (i *idlePools) age(poolName string) time.Duration {
	since, _ := i.since.LoadOrStore(poolName, time.Now())
	return time.Since(since.(time.Time))
}

// isIdle says whether Karpenter calls a static pool Ready, and has made none of the claims that it should have.
func isIdle(pool *karpenterv1beta1.OpenshiftNodePool, result outcome) bool {
	limit, limited := pool.Spec.Limits["nodes"]
	wantsClaims := ptr.Deref(pool.Spec.Replicas, 0) > 0 && (!limited || limit.Sign() > 0)
	mirrored := karpenter.MirrorStatus(pool, result.nodePool).Conditions
	return wantsClaims && len(result.fleet.claims) == 0 && meta.IsStatusConditionTrue(mirrored, karpenterv1beta1.ConditionReady)
}

// isStarved spots a Karpenter that ignores replicas. It calls such a pool Ready and says nothing.
func (r *reconciler) isStarved(pool *karpenterv1beta1.OpenshiftNodePool, result outcome) bool {
	if !isIdle(pool, result) {
		r.idle.forget(pool.Name)
		return false
	}
	left := claimGrace - r.idle.age(pool.Name)
	if left <= 0 || readyReason(pool) == karpenterv1beta1.ReasonNoNodeClaims {
		return true
	}
	r.queue.AddAfter(pool.Name, left)
	return false
}

func readyReason(pool *karpenterv1beta1.OpenshiftNodePool) string {
	if ready := meta.FindStatusCondition(pool.Status.Conditions, karpenterv1beta1.ConditionReady); ready != nil {
		return ready.Reason
	}
	return ""
}
