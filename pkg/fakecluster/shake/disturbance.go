package shake

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

const none = "none"

// lag is how stale a cache is made. It is longer than a controller's first retries take.
const lag = 5 * time.Second

// disturbance is what is done to the controller in one run.
type disturbance struct {
	name string
	// story says what is done, as a sentence with no end.
	story string

	// isShifted starts at another time, resource version and address, so that values made from those count as random.
	isShifted bool
	// hasSlowWatches lets time pass between a write and the pass that it causes, which in a bubble it otherwise does not.
	hasSlowWatches bool
	// restarts restarts the controller each time the cluster has settled.
	restarts bool
	// fault returns what to inject during a step, or nil. Step 0 is the start.
	fault func(r *run, step int) *fakecluster.Fault
}

// write is a sort of request. Counting within a sort finds the same write again, though workers take their turns in another order.
type write struct {
	verb        string
	resource    schema.GroupResource
	subresource string
}

func writeOf(r fakecluster.Request) write {
	return write{r.Verb, r.Resource.GroupResource(), r.Subresource}
}

// isRoutine is true of Events and Leases, which are written whatever the controller decides.
func isRoutine(resource schema.GroupResource) bool {
	return resource == corev1.Resource("events") || resource == eventsv1.Resource("events") || resource == coordinationv1.Resource("leases")
}

// disturbancesFor takes the controller's requests of each step in an undisturbed run.
func disturbancesFor(steps [][]fakecluster.Request) []disturbance {
	all := []disturbance{{name: "restart", story: "The controller was restarted once the cluster had settled", restarts: true}}
	var watched []schema.GroupResource
	for step, requests := range steps {
		tried, lastChange := map[write]int{}, map[write]int{}
		var sorts []write
		for _, r := range requests {
			resource, sort := r.Resource.GroupResource(), writeOf(r)
			if isRoutine(resource) {
				continue
			}
			if r.Verb == "watch" && !slices.Contains(watched, resource) {
				watched = append(watched, resource)
			}
			if tried[sort]++; r.Changed {
				if lastChange[sort] == 0 {
					sorts = append(sorts, sort)
				}
				lastChange[sort] = tried[sort]
			}
		}
		for _, sort := range sorts {
			for nth := range lastChange[sort] {
				all = append(all, ofWrite(step, sort, nth+1)...)
			}
		}
	}
	slices.SortFunc(watched, func(a, b schema.GroupResource) int { return strings.Compare(a.String(), b.String()) })
	for _, resource := range watched {
		all = append(all, ofWatch(resource)...)
	}
	return all
}

// ofWrite returns the disturbances of the nth write of a sort in a step.
func ofWrite(step int, sort write, nth int) []disturbance {
	disturb := func(kind, story string, fault fakecluster.Fault) disturbance {
		return disturbance{
			name:  fmt.Sprintf("%s/step-%d/%s/%s/%d", kind, step, sort.verb, path.Join(sort.resource.String(), sort.subresource), nth),
			story: story + " " + during(step),
			fault: func(r *run, now int) *fakecluster.Fault {
				if now != step {
					return nil
				}
				var seen atomic.Int64
				chosen := fault
				chosen.Match = func(request fakecluster.Request) bool {
					isChosen := request.User == r.user() && writeOf(request) == sort && seen.Add(1) == int64(nth)
					if isChosen && kind == "crash" {
						r.controller.crash()
					}
					return isChosen
				}
				return &chosen
			},
		}
	}
	return []disturbance{
		disturb("crash", "The controller crashed just after a write was stored", fakecluster.Fault{LoseReply: true}),
		disturb("refuse", "The server refused a write", fakecluster.Fault{Err: apierrors.NewInternalError(errors.New("refused by shake"))}),
		disturb("lose-reply", "A write was stored and its reply was lost", fakecluster.Fault{LoseReply: true}),
	}
}

// ofWatch returns the disturbances of the watches on a resource. Each is made in every step.
func ofWatch(resource schema.GroupResource) []disturbance {
	disturb := func(kind, story string, fault fakecluster.Fault) disturbance {
		return disturbance{
			name:  kind + "/" + resource.String(),
			story: fmt.Sprintf("The controller's watch on %s %s", resource, story),
			fault: func(r *run, _ int) *fakecluster.Fault {
				chosen := fault
				chosen.Match = func(request fakecluster.Request) bool {
					return request.User == r.user() && request.Resource.GroupResource() == resource
				}
				return &chosen
			},
		}
	}
	return []disturbance{
		disturb("lag", "lagged by "+lag.String(), fakecluster.Fault{Lag: lag}),
		disturb("cut", "was cut before each step", fakecluster.Fault{Cut: true}),
		disturb("expire", "was answered with 410 before each step", fakecluster.Fault{Cut: true, Err: apierrors.NewResourceExpired("too old resource version")}),
	}
}

func during(step int) string {
	if step == 0 {
		return "at the start"
	}
	return fmt.Sprint("in step ", step)
}
