package shake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

// These are on the bubble's clock.
const (
	// A cluster has settled when nothing has changed for so long. That outlasts a requeue after five minutes.
	quiet = 6 * time.Minute
	// A disturbed run that has reached the right state waits only for what lags.
	briefQuiet = 40 * time.Second
	// One that has not gets time for the longest backoff of client-go's.
	longQuiet = 20 * time.Minute
	// patience is how long a step may take, and the cluster to settle after it.
	patience = 3 * time.Hour
)

// outcome is what a run has shown.
type outcome struct {
	// fault is nil if nothing went wrong. isEarly says that it did before the disturbance, which is then not to blame.
	fault   *found
	isEarly bool
	// hit tells of the request that was disturbed.
	hit string
	// These have an entry for the start, and one for each step. The requests are the controller's.
	states   []state
	requests [][]fakecluster.Request
	deeds    []deed
}

// deed is what a step has done.
type deed struct {
	changes []memstore.Change
	// The cluster had the revision before as the step began, and after just after the step's last change.
	before, after int64
}

// run is one playing of a scenario.
type run struct {
	*explorer
	disturbance
	outcome
	hasLatency bool
	pulse      pulse
	turn       turn
	// delayed counts the requests whose reply is waiting out its latency.
	delayed atomic.Int32

	cluster    *fakecluster.Cluster
	view       *view
	controller *controller
	// hasHit says that the disturbance has begun.
	hasHit atomic.Bool
	// calmSince is the time of the last change, or of the last thing that was done.
	calmSince time.Time
	// abort ends the run with a cause: a *found, errInconclusive, or else an error of the scenario's.
	abort context.CancelCauseFunc
}

// found is a fault of the controller's. Its text is the end of a sentence.
type found struct{ name, text string }

func (f *found) Error() string { return f.text }

// fault returns nil for one that the scenario skips.
func (r *run) fault(name, format string, args ...any) error {
	if r.skips(name) {
		return nil
	}
	return &found{name, fmt.Sprintf(format, args...)}
}

var errInconclusive = errors.New("a step has failed before it had done its work, so there is nothing to compare")

func (r *run) user() string { return cmp.Or(r.scenario.User, "controller") }

func (r *run) isControllers(request fakecluster.Request) bool { return request.User == r.user() }

func (r *run) play() (err error) {
	if r.isShifted {
		time.Sleep(25*time.Hour + 61*time.Second)
	}
	if r.cluster, err = fakecluster.New(r.scenario.Cluster); err != nil {
		return err
	}
	defer r.cluster.Close()
	r.pulse.stirred = make(chan struct{}, 1)
	if r.view, err = newView(r.cluster, r.scenario.Cluster, r.pulse.stir); err != nil {
		return err
	}
	ctx, abort := context.WithCancelCause(klog.NewContext(context.Background(), logr.Discard()))
	r.abort, r.controller = abort, newController(r)
	bubble := ownBubble()
	r.pulse.bubble.Store(&bubble)
	runsByBubble.Store(bubble, r)
	defer runsByBubble.Delete(bubble)
	beating, stopBeating := context.WithCancel(context.Background())
	defer stopBeating()
	go r.beat(beating)

	var running sync.WaitGroup
	abort(r.playSteps(ctx, &running))
	err = context.Cause(ctx)
	fault, isFault := errors.AsType[*found](err)
	switch hasEnded := endsInTime(running.Wait); {
	case isFault:
		r.outcome.fault, r.isEarly = fault, r.name != none && !r.hasHit.Load()
	case errors.Is(err, errInconclusive):
		r.tell("%s is not judged: %v", r.name, err)
	case err != context.Canceled: //nolint:errorlint // Only the bare error says that all went well.
		return err
	case !hasEnded:
		return errors.New("the controller or a stand-in does not return when its context ends")
	}
	for _, request := range r.cluster.Requests() {
		if request.Fault != nil && request.Verb != "watch" {
			r.hit = ":\n  " + request.String()
		}
	}
	return nil
}

func endsInTime(wait func()) bool {
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		wait()
	}()
	select {
	case <-ended:
		return true
	case <-time.After(quiet):
		return false
	}
}

func (r *run) playSteps(ctx context.Context, running *sync.WaitGroup) error {
	if r.isShifted {
		r.view.shiftCounters()
	}
	if r.scenario.Setup != nil {
		if err := r.scenario.Setup(ctx, r.cluster.Config()); err != nil {
			return fmt.Errorf("the setup: %w", err)
		}
	}
	start := func(context.Context, *rest.Config) error {
		for i, standIn := range r.scenario.Beside {
			running.Go(func() {
				if err := standIn(ctx, r.cluster.Config()); err != nil {
					r.abort(fmt.Errorf("stand-in %d: %w", i+1, err))
				}
			})
		}
		running.Go(func() { r.controller.keepRunning(ctx) })
		return nil
	}
	for number, step := range append([]Step{start}, r.scenario.Steps...) {
		if err := r.playStep(ctx, number, step); err != nil {
			return r.orDenial(err)
		}
	}
	if r.name != none || r.hasSlowWatches {
		return nil
	}
	return r.judgeAlone()
}

func (r *run) playStep(ctx context.Context, number int, step Step) error {
	r.controller.beginStep(number)
	first := len(r.cluster.Requests())
	if r.before != nil {
		defer r.before(r, number)()
		synctest.Wait()
	}
	if r.isDown(number) {
		r.hasHit.Store(true)
		r.controller.stop()
	}
	if err := r.act(ctx, number, step); err != nil {
		return err
	}

	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if r.hasSlowWatches {
		defer r.cluster.Inject(fakecluster.Fault{Lag: time.Second, Match: r.isControllers})()
	}
	if r.pokes {
		r.poke()
	}
	if r.isDown(number) {
		if err := r.settle(ctx, number, briefQuiet); err != nil || r.isDown(number+1) {
			r.states = append(r.states, nil)
			return err
		}
		r.controller.resume()
	}
	now, err := r.judge(ctx, number)
	if err != nil {
		return err
	}
	r.states = append(r.states, now)
	r.requests = append(r.requests, slices.DeleteFunc(r.cluster.Requests()[first:], func(request fakecluster.Request) bool { return !r.isControllers(request) }))
	if r.after != nil {
		return r.after(ctx, r, number)
	}
	return nil
}

// act runs a step. One that fails in a disturbed run may just have waited too briefly for the controller.
// If it has made its changes, the state that the cluster settles in will tell.
func (r *run) act(ctx context.Context, number int, step Step) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var mu sync.Mutex
	done := deed{before: r.view.store.Revision(), after: r.view.store.Revision()}
	err := step(memstore.OnChange(ctx, func(change memstore.Change) {
		mu.Lock()
		defer mu.Unlock()
		done.changes, done.after = append(done.changes, change), r.view.store.Revision()
	}), r.cluster.Config())

	mu.Lock()
	defer mu.Unlock()
	r.deeds, r.calmSince = append(r.deeds, done), time.Now()
	switch {
	case err == nil:
		return nil
	case r.name == none && !r.hasSlowWatches:
		return fmt.Errorf("step %d: %w", number, err)
	case len(done.changes) == 0 || len(done.changes) < len(r.samples[0].deeds[number].changes):
		return fmt.Errorf("%w: %w", errInconclusive, err)
	}
	return nil
}

// judge lets the cluster settle, and returns its state, or what is wrong with it.
func (r *run) judge(ctx context.Context, number int) (now state, err error) {
	// A disturbed run ends as soon as it is right.
	waits := []time.Duration{briefQuiet, quiet, longQuiet}
	if r.name == none {
		waits = []time.Duration{quiet}
	} else if r.controller.hasCrashed() {
		waits = waits[1:] // The new process may have to wait for a long Lease.
	}
	r.calmSince = time.Now()
	for _, wait := range waits {
		if err := r.settle(ctx, number, wait); err != nil {
			return nil, err
		}
		if now, err = r.view.look(ctx); err != nil {
			return nil, err
		}
		if err = r.compare(ctx, number, now); err == nil {
			return now, nil
		}
	}
	return nil, err
}

func (r *run) compare(ctx context.Context, number int, now state) error {
	if err := r.denial(); err != nil || r.hasSlowWatches {
		return err // That run looks only for hot loops. What a lag breaks is reported as the lag's.
	}
	if r.name != none {
		if err := r.faultIn("state", "the cluster settled "+during(number)+" in another state than with nothing disturbed", r.expected[number].differences(now)); err != nil {
			return err
		}
		if err := r.judgeHistory(number, now); err != nil {
			return err
		}
	}
	if r.scenario.Check == nil || number == 0 {
		return nil
	}
	if err := r.scenario.Check(ctx, r.cluster.Config()); err != nil {
		return r.fault(fmt.Sprint("check/step-", number), "the scenario's check failed after step %d: %v", number, err)
	}
	return nil
}

// faultIn is named for the first difference that the scenario does not skip.
func (r *run) faultIn(verdict, lead string, all []difference) error {
	all = slices.DeleteFunc(all, func(d difference) bool { return r.skips(d.nameUnder(verdict)) })
	if len(all) == 0 {
		return nil
	}
	return &found{all[0].nameUnder(verdict), lead + ":" + listed(all)}
}

// settle returns once nobody has changed anything for a while, beside the fields that are ignored.
func (r *run) settle(ctx context.Context, number int, wait time.Duration) (err error) {
	for {
		var before state
		if len(r.scenario.Ignore) > 0 {
			if before, err = r.view.look(ctx); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			changed, _ := r.view.lastChange()
			return &found{neverSettles, fmt.Sprintf("the cluster never settled %s. The last change was to %s", during(number), describe(changed))}
		case <-time.After(time.Until(r.calmSince.Add(wait))):
		}
		synctest.Wait()
		_, last := r.view.lastChange()
		if !last.After(r.calmSince) {
			return nil
		}
		if before != nil {
			if after, err := r.view.look(ctx); err != nil || len(changes(before, after, r.scenario.Ignore)) == 0 {
				return err
			}
		}
		r.calmSince = last
	}
}

func listed[Line any](all []Line) string {
	const most = 6
	var lines []string
	for _, line := range all[:min(most, len(all))] {
		lines = append(lines, fmt.Sprint(line))
	}
	if len(all) > most {
		lines = append(lines, fmt.Sprintf("and %d more", len(all)-most))
	}
	return "\n  " + strings.Join(lines, "\n  ")
}
