package shake

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

const none = "none"

const (
	// lag is how stale a cache is made. It is longer than a controller's first retries take.
	lag = 5 * time.Second
	// maxReads is how many reads of one sort are made to fail in a step, each in a run of its own.
	maxReads = 3
)

// disturbance is what is done to the controller in one run. Step 0 is the start.
type disturbance struct {
	name string
	// story says what is done, as a sentence with no end.
	story string

	// isShifted starts at another time, resource version and address, so that values made from those count as random.
	isShifted bool
	// hasSlowWatches lets a second pass between a write and the pass that it causes, which shows a loop over a timestamp.
	hasSlowWatches bool
	// pokes makes sure that the controller has a further pass while a cache lags.
	pokes bool
	// down has the steps during which the controller does not run.
	down []int
	// before is called before each step, and undo when the cluster has settled after it. after is called then too.
	before func(r *run, step int) (undo func())
	after  func(ctx context.Context, r *run, step int) error
}

func (d disturbance) isDown(step int) bool { return slices.Contains(d.down, step) }

// requestSort is a sort of request. Counting within a sort finds the same request again, though workers take their turns in another order.
type requestSort struct {
	verb        string
	resource    schema.GroupResource
	subresource string
}

func (s requestSort) String() string { return path.Join(s.verb, s.resource.String(), s.subresource) }

func sortOf(r fakecluster.Request) requestSort {
	return requestSort{r.Verb, r.Resource.GroupResource(), r.Subresource}
}

// isRoutine is true of Events and Leases, which are written whatever the controller decides.
func isRoutine(resource schema.GroupResource) bool {
	return resource == corev1.Resource("events") || resource == eventsv1.Resource("events") || resource == coordinationv1.Resource("leases")
}

// disturbancesFor takes an undisturbed run. The simplest come first, since a finding is told under the first that shows it.
func disturbancesFor(plain outcome) []disturbance {
	all := []disturbance{{name: "restart", story: "The controller was restarted once the cluster had settled", after: restart}}
	watched := map[string]schema.GroupResource{}
	for step, requests := range plain.requests {
		tried, worthIt := map[requestSort]int{}, map[requestSort]int{}
		var sorts []requestSort
		for _, r := range requests {
			sort := sortOf(r)
			if isRoutine(sort.resource) {
				continue
			}
			if r.Verb == "watch" {
				watched[sort.resource.String()] = sort.resource
				continue
			}
			if tried[sort]++; r.Changed || (!r.IsWrite() && tried[sort] <= maxReads) {
				if worthIt[sort] == 0 {
					sorts = append(sorts, sort)
				}
				worthIt[sort] = tried[sort]
			}
		}
		for _, sort := range sorts {
			for nth := range worthIt[sort] {
				all = append(all, ofRequest(step, sort, nth+1)...)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(watched)) {
		all = append(all, ofWatch(watched[name])...)
	}
	return slices.Concat(all, outages(plain.deeds), staleRestarts(len(plain.deeds)-1))
}

// ofRequest returns the disturbances of the nth request of a sort in a step.
func ofRequest(step int, sort requestSort, nth int) []disturbance {
	// first, if set, is done just before the request is served.
	disturb := func(kind, story string, fault fakecluster.Fault, first func(*run, fakecluster.Request)) disturbance {
		return disturbance{
			name:  fmt.Sprintf("%s/step-%d/%s/%d", kind, step, sort, nth),
			story: story + " " + during(step),
			before: func(r *run, now int) func() {
				var seen atomic.Int64
				chosen := fault
				chosen.Match = func(request fakecluster.Request) bool {
					if now != step || !r.isControllers(request) || sortOf(request) != sort || seen.Add(1) != int64(nth) {
						return false
					}
					if r.hasHit.Store(true); first != nil {
						first(r, request)
					}
					return true
				}
				return r.cluster.Inject(chosen)
			},
		}
	}
	refusal := fakecluster.Fault{Err: apierrors.NewInternalError(errors.New("refused by shake"))}
	if sort.verb == "get" || sort.verb == "list" {
		return []disturbance{disturb("fail-read", "A read failed", refusal, nil)}
	}
	crash := fakecluster.Fault{LoseReply: true, Err: apierrors.NewTimeoutError("the controller crashed before the reply", 0)}
	all := []disturbance{
		disturb("crash", "The controller crashed just after a write was stored", crash, func(r *run, _ fakecluster.Request) { r.controller.crash() }),
		disturb("refuse", "The server refused a write", refusal, nil),
		disturb("lose-reply", "A write was stored and its reply was lost", fakecluster.Fault{LoseReply: true}, nil),
	}
	if sort.verb != "update" && sort.verb != "patch" {
		return all
	}
	return append(all, disturb("conflict", "Another writer came just before a write", fakecluster.Fault{}, func(r *run, request fakecluster.Request) {
		r.view.store.Touch(memstore.Key(sort.resource, request.Namespace, request.Name))
	}))
}

// ofWatch returns the disturbances of the watches on a resource. Each is made in every step.
func ofWatch(resource schema.GroupResource) []disturbance {
	disturb := func(kind, story string, fault fakecluster.Fault) disturbance {
		return disturbance{
			name:  kind + "/" + resource.String(),
			story: fmt.Sprintf("The controller's watch on %s %s", resource, story),
			pokes: fault.Lag > 0,
			before: func(r *run, _ int) func() {
				r.hasHit.Store(true)
				chosen := fault
				chosen.Match = func(request fakecluster.Request) bool {
					return r.isControllers(request) && request.Resource.GroupResource() == resource
				}
				return r.cluster.Inject(chosen)
			},
		}
	}
	return []disturbance{
		disturb("lag", "lagged by "+lag.String(), fakecluster.Fault{Lag: lag}),
		disturb("cut", "was cut before each step", fakecluster.Fault{Cut: true}),
		disturb("expire", "was answered with 410 before each step", fakecluster.Fault{Cut: true, Err: apierrors.NewResourceExpired("too old resource version")}),
	}
}

// poke gives the user's objects new versions for a while, as any other writer might. Each causes a pass, though nothing in them changes.
func (r *run) poke() {
	for range 4 {
		time.Sleep(lag / 3)
		touched := sets.New[string]()
		for _, done := range r.deeds {
			for _, change := range done.changes {
				object := change.Identity()
				touched.Insert(memstore.Key(object.Resource, object.Namespace, object.Name))
			}
		}
		for _, key := range sets.List(touched) {
			r.view.store.Touch(key)
		}
	}
}

func during(step int) string {
	if step == 0 {
		return "at the start"
	}
	return fmt.Sprint("in step ", step)
}
