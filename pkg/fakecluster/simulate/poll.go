package simulate

import (
	"context"
	"time"

	"github.com/awslabs/operatorpkg/reconciler"
	"github.com/awslabs/operatorpkg/singleton"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/karpenter/pkg/controllers/disruption"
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
