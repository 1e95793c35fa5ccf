package shake

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

// restart compares whole objects, since within one run even a time or a UID has no reason to change.
func restart(ctx context.Context, r *run, step int) error {
	if err := r.settle(ctx, step, quiet); err != nil {
		return err
	}
	before, err := r.view.look(ctx)
	if err != nil {
		return err
	}
	r.hasHit.Store(true)
	r.controller.crash()
	r.calmSince = time.Now()
	if err := r.settle(ctx, step, quiet); err != nil {
		return err
	}
	after, err := r.view.look(ctx)
	if err != nil {
		return err
	}
	return r.faultIn("changed", "it changed what had settled "+during(step), changes(before, after, r.scenario.Ignore))
}

// outages keeps the controller down during each step, and during each two in a row.
func outages(deeds []deed) (all []disturbance) {
	for step := 1; step < len(deeds); step++ {
		all = append(all, disturbance{name: fmt.Sprint("down/step-", step), story: fmt.Sprint("The controller was down during step ", step), down: []int{step}})
		// A controller that has never seen an object's first form may rightly come to another end.
		onlyCreates := !slices.ContainsFunc(deeds[step].changes, func(change memstore.Change) bool { return change.Old != nil })
		if step+1 < len(deeds) && !onlyCreates {
			all = append(all, disturbance{
				name: fmt.Sprintf("down/steps-%d-%d", step, step+1), story: fmt.Sprintf("The controller was down during steps %d and %d", step, step+1), down: []int{step, step + 1},
			})
		}
	}
	return all
}

// staleRestarts restarts the controller after a step, with caches that show the cluster from before it:
// as it had settled, and as it was just after the user's change in the step before.
func staleRestarts(steps int) (all []disturbance) {
	onto := func(step int, name, when string, revision func([]deed) int64) disturbance {
		return disturbance{
			name:  fmt.Sprintf("stale/step-%d/%s", step, name),
			story: fmt.Sprintf("After step %d the controller restarted on a server that was behind, and for %s saw the cluster as it was %s", step, lag, when),
			after: func(ctx context.Context, r *run, now int) error {
				if now != step {
					return nil
				}
				defer r.cluster.Inject(fakecluster.Fault{Lag: lag, Match: r.isControllers})()
				// The user's kinds catch up first. If all did at one instant, what the controller saw next would be a matter of luck.
				defer r.cluster.Inject(fakecluster.Fault{Lag: lag + time.Second, Match: func(request fakecluster.Request) bool {
					return r.isControllers(request) && !r.isWrittenByAStep(request.Resource.GroupResource())
				}})()
				r.hasHit.Store(true)
				r.controller.beginStep(step)
				r.controller.crashOnto(revision(r.deeds))
				settled, err := r.judge(ctx, step)
				r.states[step] = settled
				return err
			},
		}
	}
	for step := 2; step <= steps; step++ {
		all = append(all,
			onto(step, "settled", "before that step", func(deeds []deed) int64 { return deeds[step].before }),
			onto(step, "unsettled", fmt.Sprint("just after the change of step ", step-1), func(deeds []deed) int64 { return deeds[step-1].after }))
	}
	return all
}

func (r *run) isWrittenByAStep(resource schema.GroupResource) bool {
	return slices.ContainsFunc(r.deeds, func(done deed) bool {
		return slices.ContainsFunc(done.changes, func(change memstore.Change) bool { return change.Identity().Resource == resource })
	})
}
