package simulate

import (
	"context"
	"time"

	"github.com/awslabs/operatorpkg/reconciler"
	"github.com/awslabs/operatorpkg/singleton"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/karpenter/pkg/controllers/disruption"
	"sigs.k8s.io/karpenter/pkg/events"
)

// polled is Karpenter's disruption controller, run again sooner than it asks. Its own period is a constant.
type polled struct {
	*disruption.Controller
	period time.Duration
}

func (p polled) Reconcile(ctx context.Context) (reconciler.Result, error) {
	result, err := p.Controller.Reconcile(ctx)
	result.RequeueAfter = min(result.RequeueAfter, p.period)
	return result, err
}

func (p polled) Register(_ context.Context, mgr manager.Manager) error {
	return builder.ControllerManagedBy(mgr).Named(p.Name()).WatchesRawSource(singleton.Source()).Complete(singleton.AsReconciler(p))
}

// repeating shortens, with the poll period, the two minutes for which one of Karpenter's Events hides the next of its reason.
// Else the Event that a node is still starting would hide the one that says why it cannot be disrupted.
type repeating struct {
	events.Recorder
	period time.Duration
}

func (r repeating) Publish(all ...events.Event) {
	for _, event := range all {
		if event.Reason == events.DisruptionBlocked {
			event.DedupeTimeout = 12 * r.period
		}
		r.Recorder.Publish(event)
	}
}
