package shake

import (
	"context"
	"fmt"
	"regexp"
	goruntime "runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// These are in real time, which a watchdog outside the bubble counts in ticks.
const (
	tick = 100 * time.Millisecond
	// A run whose clock has stopped is given up after so many ticks: sooner if all of it is blocked, and sooner still if latency may be the cause.
	ticksBusy, ticksBlocked, ticksBlockedByLatency = 600, 100, 20
)

// pulse tells how a bubble's clock moves against real time.
type pulse struct {
	// ticks is the real time, and lastBeat is what that was when the bubble's clock was last seen to move.
	ticks, lastBeat atomic.Int64
	// bubble is how the run's goroutines are marked in a stack dump.
	bubble atomic.Pointer[string]
	// stirred is made in the bubble. It is told of each request, each change and each event of a watch.
	stirred chan struct{}
}

// stall is a run whose clock has stopped for good.
type stall struct {
	// isUnderLock says that it is blocked while a request waits out its latency, which may be the cause.
	isBlocked, isUnderLock bool
	stack                  string
}

func (s *stall) String() string {
	why := "spins, or waits for something outside the run"
	if s.isBlocked {
		why = "waits for a mutex whose holder sleeps, or for something outside the run"
	}
	return fmt.Sprintf("the run made no progress in real time, since a goroutine %s:\n%s", why, s.stack)
}

// inBubble plays the run. One that stalls cannot be stopped from outside, and is left behind.
func (r *run) inBubble() (*stall, error) {
	r.turn.enter()
	defer r.turn.leave()
	ended := make(chan error, 1)
	go func() {
		var err error
		hasEnded := false
		defer func() {
			// Many a sound controller leaves goroutines behind, which synctest takes for a deadlock.
			if cause := recover(); cause != nil && (!hasEnded || !strings.Contains(fmt.Sprint(cause), "deadlock")) {
				panic(cause)
			}
			ended <- err
		}()
		synctest.Test(r.t, func(*testing.T) {
			err, hasEnded = r.play(), true
		})
	}()
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		select {
		case err := <-ended:
			return nil, err
		case <-ticker.C:
		}
		if r.turn.isWaiting.Load() {
			continue
		}
		if stuck := r.stallAfter(r.pulse.ticks.Add(1) - r.pulse.lastBeat.Load()); stuck != nil {
			return stuck, nil
		}
	}
}

func (r *run) stallAfter(stillTicks int64) *stall {
	bubble := r.pulse.bubble.Load()
	if bubble == nil || stillTicks == 0 || stillTicks%ticksBlockedByLatency != 0 {
		return nil
	}
	dump := make([]byte, 16<<20)
	stuck := &stall{isBlocked: true}
	for stack := range strings.SplitSeq(string(dump[:goruntime.Stack(dump, true)]), "\n\n") {
		header, _, _ := strings.Cut(stack, "\n")
		if bubbleMark.FindString(header) != *bubble || strings.Contains(header, "(durable)") {
			continue
		}
		if busyMark.MatchString(header) {
			stuck = &stall{stack: stack}
			break
		}
		stuck.stack = stack
	}
	stuck.isUnderLock = stuck.isBlocked && r.delayed.Load() > 0
	if stuck.isUnderLock || (stuck.isBlocked && stillTicks >= ticksBlocked) || stillTicks >= ticksBusy {
		return stuck
	}
	return nil
}

var (
	bubbleMark = regexp.MustCompile(`synctest bubble \d+`)
	busyMark   = regexp.MustCompile(`\[(running|runnable|syscall|preempted|GC )`)
)

// ownBubble names the bubble that the caller is in, or returns "".
func ownBubble() string {
	header := make([]byte, 128)
	return bubbleMark.FindString(string(header[:goruntime.Stack(header, false)]))
}

// beat finds a hot loop that makes no request, such as a requeue after some nanoseconds. In such a loop a short sleep takes
// long in real time, again and again. The sleeps are shortest just after something has happened, which is when a loop begins.
func (r *run) beat(ctx context.Context) {
	stirredAt, slowSleeps, slowTicks := time.Now(), 0, int64(0)
	for {
		r.turn.giveWay()
		began := r.pulse.ticks.Load()
		r.pulse.lastBeat.Store(began)
		select {
		case <-ctx.Done():
			return
		case <-r.pulse.stirred:
			stirredAt, slowSleeps, slowTicks = time.Now(), 0, 0
			continue
		case <-time.After(min(max(time.Millisecond, time.Since(stirredAt)/32), 10*time.Second)):
		}
		took := r.pulse.ticks.Load() - began
		if took == 0 {
			slowSleeps, slowTicks = 0, 0
			continue
		}
		if slowSleeps, slowTicks = slowSleeps+1, slowTicks+took; slowSleeps >= 4 && slowTicks >= 15 {
			r.controller.neverSettles("it keeps the processor busy, and makes no request. Is a RequeueAfter given in nanoseconds?")
		}
	}
}

func (p *pulse) stir() {
	select {
	case p.stirred <- struct{}{}:
	default:
	}
}

// runsByBubble lets a panic that a library has recovered find its run.
var runsByBubble sync.Map

// Both client-go and controller-runtime tell these handlers of a panic. The first would then end the process, and the second hide it.
func init() {
	utilruntime.PanicHandlers = slices.Insert(utilruntime.PanicHandlers, 0, func(_ context.Context, cause any) {
		if r, isOurs := runsByBubble.Load(ownBubble()); isOurs && r.(*run).panicked(cause) {
			goruntime.Goexit()
		}
	})
}

// panicked ends the run, unless the scenario skips panics. It must be called by the goroutine that has panicked.
func (r *run) panicked(cause any) (endsRun bool) {
	_, stack, _ := strings.Cut(string(debug.Stack()), "\npanic(")
	lines := strings.Split(stack, "\n")
	fault := r.fault("panic", "it panicked: %v\n%s", cause, strings.Join(lines[min(2, len(lines)):min(10, len(lines))], "\n"))
	if fault != nil {
		r.abort(fault)
	}
	return fault != nil
}
