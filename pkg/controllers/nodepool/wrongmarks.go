package nodepool

import (
	"sync"
	"time"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
)

// markGrace is how long Karpenter may still act on a mark that is gone. In each round of disruption it first
// collects the marked claims of the whole cluster, and only then reads the budgets.
const markGrace = 5 * time.Second

// wrongMarks remembers the pools whose claims were marked as drifted by an edit that has been taken back.
// goneSince has the zero time for a pool whose marks are still there.
type wrongMarks struct{ goneSince sync.Map }

func (w *wrongMarks) forget(poolName string) { w.goneSince.Delete(poolName) }

// recallWrongMarks starts the grace anew for each NodePool that an earlier controller left braked,
// since nothing that is stored says when the marks went.
func (r *reconciler) recallWrongMarks() {
	for _, cached := range r.nodePools.GetStore().List() {
		if nodePool := cached.(*karpv1.NodePool); decision.MayBeBraked(nodePool) {
			r.wrongMarks.note(nodePool.Name, true)
		}
	}
}

// areRecent says whether a pool had such marks when it was last looked at, or within the grace.
func (w *wrongMarks) areRecent(poolName string) bool {
	since, isKnown := w.goneSince.Load(poolName)
	return isKnown && (since.(time.Time).IsZero() || time.Since(since.(time.Time)) < markGrace)
}

// note takes what a sync has seen. It returns when to look at the pool again, or 0.
func (w *wrongMarks) note(poolName string, areThere bool) (recheckAfter time.Duration) {
	if areThere {
		w.goneSince.Store(poolName, time.Time{})
		return 0
	}
	w.goneSince.CompareAndSwap(poolName, time.Time{}, time.Now())
	since, isKnown := w.goneSince.Load(poolName)
	if !isKnown {
		return 0
	}
	left := markGrace - time.Since(since.(time.Time))
	if left > 0 {
		return left
	}
	// The grace may have ended after the sync asked areRecent, so the pool gets one more.
	w.forget(poolName)
	return time.Millisecond
}
