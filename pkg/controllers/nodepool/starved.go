package nodepool

import (
	"sync"
	"time"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
)

// claimGrace is how long Karpenter may take over a static pool's first claim.
const claimGrace = 20 * time.Second

// idlePools remembers since when each Ready static pool has had no claim.
type idlePools struct{ since sync.Map }

func (i *idlePools) forget(poolName string) { i.since.Delete(poolName) }

func (i *idlePools) age(poolName string) time.Duration {
	since, _ := i.since.LoadOrStore(poolName, time.Now())
	return time.Since(since.(time.Time))
}

// isStarved spots a Karpenter that ignores replicas. It calls such a pool Ready and says nothing.
func (r *reconciler) isStarved(outcome decision.Outcome) bool {
	pool := outcome.Pool
	if !outcome.IsIdle() {
		r.idle.forget(pool.Name)
		return false
	}
	left := claimGrace - r.idle.age(pool.Name)
	if left <= 0 || decision.ReadyReason(pool) == karpenterv1beta1.ReasonNoNodeClaims {
		return true
	}
	r.queue.AddAfter(pool.Name, left)
	return false
}
