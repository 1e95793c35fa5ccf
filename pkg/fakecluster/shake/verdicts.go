package shake

import (
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

// These verdicts need no undisturbed run to compare with.

// denial returns the first right that the controller has lacked.
func (r *run) denial() error {
	for _, right := range r.cluster.DeniedRights() {
		if right.Holder != r.user() {
			continue
		}
		resource := schema.GroupResource{Group: right.Group, Resource: right.Resource}
		if err := r.fault(path.Join("denied", right.Verb, resource.String()), "a right was denied: %s %s, to %s", right.Verb, resource, right.Holder); err != nil {
			return err
		}
	}
	return nil
}

// orDenial prefers a denial to what has come of it. It then lets the controller do anything for a while,
// since a manager whose cache has not filled does not end with its context.
func (r *run) orDenial(other error) error {
	denied := r.denial()
	if denied == nil {
		return other
	}
	r.controller.isUnlimited.Store(true)
	time.Sleep(2 * time.Minute)
	return denied
}

// judgeAlone looks at a whole undisturbed run.
func (r *run) judgeAlone() error {
	requests := slices.Concat(r.requests...)
	if err := r.faultIn("refused", "a write was refused to the end", refusedToTheEnd(requests)); err != nil {
		return err
	}
	var stuck []difference
	for _, object := range r.states[len(r.states)-1] {
		for _, finalizer := range object.GetFinalizers() {
			if object.GetDeletionTimestamp() != nil && r.controller.hasAdded(finalizer) {
				stuck = append(stuck, difference{at: finalizer, text: nameOf(&object) + " still has " + finalizer})
			}
		}
	}
	if err := r.faultIn("finalizer", "a finalizer of the controller's never goes", stuck); err != nil {
		return err
	}
	hasActed := slices.ContainsFunc(requests, func(request fakecluster.Request) bool {
		return request.Changed && !isRoutine(request.Resource.GroupResource())
	})
	if hasActed || r.scenario.Check != nil {
		return nil
	}
	return r.fault("idle", "the controller changed nothing in any step. If its work is outside the cluster, give the scenario a Check")
}

// refusedToTheEnd returns the last refusal of each write that was not followed by a success.
func refusedToTheEnd(requests []fakecluster.Request) (refused []difference) {
	type target struct {
		resource        schema.GroupResource
		namespace, name string
	}
	type attempt struct {
		target
		sort requestSort
	}
	first, last := map[attempt]time.Time{}, map[attempt]fakecluster.Request{}
	for _, request := range requests {
		tried := attempt{target{request.Resource.GroupResource(), request.Namespace, request.Name}, sortOf(request)}
		switch {
		case !request.IsWrite() || request.Query.Has("dryRun") || request.Code == 0 || isEverydayRefusal(request):
		case request.Refusal == "":
			// To delete an object and make it anew is also a way round a refusal.
			maps.DeleteFunc(last, func(other attempt, _ fakecluster.Request) bool {
				return other == tried || (other.target == tried.target && request.Verb == "delete")
			})
		default:
			if _, isKnown := last[tried]; !isKnown {
				first[tried] = request.Time
			}
			last[tried] = request
		}
	}
	for tried, request := range last {
		// A few of these come of a cache that is a moment behind.
		mayPass := request.Code == http.StatusConflict || (request.Code == http.StatusNotFound && request.Verb != "create")
		if !mayPass || request.Time.Sub(first[tried]) > time.Minute {
			refused = append(refused, difference{at: tried.sort.String(), text: request.String()})
		}
	}
	slices.SortFunc(refused, func(a, b difference) int { return strings.Compare(a.at, b.at) })
	return refused
}

// isEverydayRefusal is true of the answers that a sound controller may get for ever.
func isEverydayRefusal(r fakecluster.Request) bool {
	return (r.Verb == "create" && r.Code == http.StatusConflict) || (r.Verb == "delete" && r.Code == http.StatusNotFound) ||
		r.Code == http.StatusTooManyRequests || strings.Contains(r.Refusal, "because it is being terminated") ||
		(r.Code == http.StatusForbidden && strings.Contains(r.Refusal, " cannot ")) // A denial has its own verdict.
}
