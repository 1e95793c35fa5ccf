package shake

import (
	"sync"
	"sync/atomic"
	"time"
)

// Many a controller writes to a global as it starts, as sample-controller does to client-go's scheme. If a client of
// another run read that meanwhile, the process would end. So every other run stands still while one starts its controller.
var (
	stage sync.RWMutex
	// awaitingStage counts the runs that wait to be alone.
	awaitingStage atomic.Int32
)

// longestStart is how long a controller that makes no request is left alone, on the bubble's clock. That outlasts a Lease.
const longestStart = time.Minute

// hold is how a run holds the stage.
type hold int

const (
	offStage hold = iota
	shared
	alone
)

// turn is one run's hold on the stage.
type turn struct {
	mu   sync.Mutex
	hold hold
	// isWaiting says that the run stands still for another, which is no stall.
	isWaiting atomic.Bool
}

func (t *turn) enter() {
	stage.RLock()
	t.hold = shared
}

// leave is also for a run that has stalled, which would else stop all the others.
func (t *turn) leave() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.release()
}

// giveWay lets a run that waits to be alone go first.
func (t *turn) giveWay() {
	if awaitingStage.Load() > 0 {
		t.change(shared, shared)
	}
}

// change does nothing unless the run has the hold from. It must be called in the run's bubble.
func (t *turn) change(from, to hold) {
	// The bubble's clock moves only once all else in it is blocked, and it stands while this goroutine waits for a mutex.
	time.Sleep(time.Nanosecond)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.hold != from {
		return
	}
	t.isWaiting.Store(true)
	defer t.isWaiting.Store(false)
	t.release()
	t.hold = to
	if to == shared {
		stage.RLock()
		return
	}
	awaitingStage.Add(1)
	defer awaitingStage.Add(-1)
	stage.Lock()
}

func (t *turn) release() {
	if t.hold == shared {
		stage.RUnlock()
	}
	if t.hold == alone {
		stage.Unlock()
	}
	t.hold = offStage
}
