package shake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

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
	// fault is what went wrong, as the end of a sentence. It is empty if nothing did.
	fault string
	// hit tells of the write that was disturbed.
	hit string
	// states and requests have an entry for the start, and one for each step. The requests are the controller's.
	states   []state
	requests [][]fakecluster.Request
}

// run is one playing of a scenario.
type run struct {
	*explorer
	disturbance
	outcome

	cluster    *fakecluster.Cluster
	client     dynamic.Interface
	controller *controller
	// calmSince is the time of the last change, or of the last thing that was done.
	calmSince time.Time
	// abort ends the run with a cause: a finding, or else an error of the scenario's.
	abort context.CancelCauseFunc
}

// found is a fault of the controller's, as an error.
type found string

func (f found) Error() string { return string(f) }

func (r *run) user() string { return cmp.Or(r.scenario.User, "controller") }

func (r *run) play() (_ outcome, err error) {
	if r.isShifted {
		time.Sleep(25*time.Hour + 61*time.Second)
	}
	if r.cluster, err = fakecluster.New(r.scenario.Cluster); err != nil {
		return outcome{}, err
	}
	defer r.cluster.Close()
	if r.client, err = dynamic.NewForConfig(r.cluster.Config()); err != nil {
		return outcome{}, err
	}

	ctx, abort := context.WithCancelCause(klog.NewContext(context.Background(), logr.Discard()))
	r.abort = abort
	var running sync.WaitGroup
	abort(r.playSteps(ctx, &running))
	err = context.Cause(ctx)
	if !endsInTime(running.Wait) {
		return outcome{}, errors.New("the controller or a stand-in does not return when its context ends")
	}

	if fault, isFinding := errors.AsType[found](err); isFinding {
		r.outcome.fault = string(fault)
	} else if err != context.Canceled { //nolint:errorlint // Only the bare error says that all went well.
		return outcome{}, err
	}
	for _, request := range r.cluster.Requests() {
		if request.Fault != nil && request.IsWrite() {
			r.hit = ":\n  " + request.String()
		}
	}
	return r.outcome, nil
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
	if err := r.prepare(ctx); err != nil {
		return err
	}
	r.controller = newController(r)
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
			return err
		}
	}
	return nil
}

func (r *run) prepare(ctx context.Context) (err error) {
	if r.isShifted {
		if err := r.shiftCounters(ctx); err != nil {
			return err
		}
	}
	if r.hasSlowWatches {
		r.cluster.Inject(fakecluster.Fault{Lag: time.Second, Match: func(request fakecluster.Request) bool { return request.User == r.user() }})
	}
	if r.scenario.Setup != nil {
		if err := r.scenario.Setup(ctx, r.cluster.Config()); err != nil {
			return fmt.Errorf("the setup: %w", err)
		}
	}
	if r.catalog == nil {
		r.catalog, err = r.makeCatalog(ctx)
	}
	return err
}

// shiftCounters uses up resource versions, addresses and node ports: more than a few stray writes could make up for.
func (r *run) shiftCounters(ctx context.Context) error {
	client, err := kubernetes.NewForConfig(r.cluster.Config())
	if err != nil {
		return err
	}
	named := metav1.ObjectMeta{GenerateName: "shake-"}
	service := &corev1.Service{ObjectMeta: named, Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}}}
	for range 50 {
		if _, err := client.CoordinationV1().Leases(corev1.NamespaceNodeLease).Create(ctx, &coordinationv1.Lease{ObjectMeta: named}, metav1.CreateOptions{}); err != nil {
			return err
		}
		// It uses up an address even if a webhook of the scenario's then refuses it.
		_, _ = client.CoreV1().Services(corev1.NamespaceNodeLease).Create(ctx, service, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	}
	return nil
}

func (r *run) playStep(ctx context.Context, number int, step Step) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	r.controller.beginStep(number)
	first := len(r.cluster.Requests())
	if r.disturbance.fault != nil {
		if fault := r.disturbance.fault(r, number); fault != nil {
			defer r.cluster.Inject(*fault)()
			synctest.Wait()
		}
	}
	if err := step(ctx, r.cluster.Config()); err != nil {
		if r.name == none {
			return fmt.Errorf("step %d: %w", number, err)
		}
		return found(fmt.Sprintf("step %d failed: %v", number, err))
	}

	if err := r.judge(ctx, number); err != nil {
		return err
	}
	isOthers := func(request fakecluster.Request) bool { return request.User != r.user() }
	r.requests = append(r.requests, slices.DeleteFunc(r.cluster.Requests()[first:], isOthers))
	if r.restarts {
		return r.restart(ctx, number)
	}
	return nil
}

// judge lets the cluster settle after a step, and returns what is wrong with it then.
func (r *run) judge(ctx context.Context, number int) (err error) {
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
			return err
		}
		if err = r.compare(ctx, number); err == nil {
			return nil
		}
	}
	return err
}

func (r *run) compare(ctx context.Context, number int) error {
	if r.hasSlowWatches {
		return nil // That run looks only for hot loops. What a lag breaks is reported as the lag's.
	}
	now, err := r.look(ctx)
	if err != nil {
		return err
	}
	if r.name == none {
		r.states = append(r.states, now)
	} else if lines := r.expected[number].differences(now); len(lines) > 0 {
		return found(fmt.Sprintf("the cluster settled %s in another state than with nothing disturbed:%s", during(number), listed(lines)))
	}
	if r.scenario.Check == nil || number == 0 {
		return nil
	}
	if err := r.scenario.Check(ctx, r.cluster.Config()); err != nil {
		return found(fmt.Sprintf("the scenario's check failed after step %d: %v", number, err))
	}
	return nil
}

// settle returns once nobody has changed anything for a while, beside the fields that are ignored.
func (r *run) settle(ctx context.Context, number int, wait time.Duration) (err error) {
	for {
		var before state
		if len(r.scenario.Ignore) > 0 {
			if before, err = r.look(ctx); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return found(fmt.Sprintf("the cluster never settled %s. The last change was:\n  %s", during(number), r.lastChange()))
		case <-time.After(time.Until(r.calmSince.Add(wait))):
		}
		synctest.Wait()
		last := r.lastChange().Time
		if !last.After(r.calmSince) {
			return nil
		}
		if before != nil {
			if after, err := r.look(ctx); err != nil || len(changes(before, after, r.scenario.Ignore)) == 0 {
				return err
			}
		}
		r.calmSince = last
	}
}

func (r *run) lastChange() fakecluster.Request {
	for _, request := range slices.Backward(r.cluster.Requests()) {
		if request.Changed && !isRoutine(request.Resource.GroupResource()) {
			return request
		}
	}
	return fakecluster.Request{}
}

// restart compares whole objects, since within one run even a time or a UID has no reason to change.
func (r *run) restart(ctx context.Context, number int) error {
	if err := r.settle(ctx, number, quiet); err != nil {
		return err
	}
	before, err := r.look(ctx)
	if err != nil {
		return err
	}
	r.controller.crash()
	r.calmSince = time.Now()
	if err := r.settle(ctx, number, quiet); err != nil {
		return err
	}
	after, err := r.look(ctx)
	if err != nil {
		return err
	}
	if lines := changes(before, after, r.scenario.Ignore); len(lines) > 0 {
		return found(fmt.Sprintf("it changed what had settled %s:%s", during(number), listed(lines)))
	}
	return nil
}

func listed(lines []string) string {
	const most = 6
	if len(lines) > most {
		lines = append(lines[:most:most], fmt.Sprintf("and %d more", len(lines)-most))
	}
	return "\n  " + strings.Join(lines, "\n  ")
}
