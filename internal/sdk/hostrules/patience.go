package hostrules

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
)

const (
	// longestPatience is several times what a hub takes to launch a job and record it.
	longestPatience = 5 * time.Second
	patiencePoll    = 50 * time.Millisecond
)

// Patience holds a write back while the hub has not recorded what it does about an earlier change. A write in that
// time makes the hub's own write conflict. It then launches the job again, or reboots again, or misses that the host goes off.
// The zero value does not wait.
type Patience struct{ until time.Time }

// NewPatience leaves half of the context's time for the write itself, which goes ahead even if the hub is down.
func NewPatience(ctx context.Context, dryRun []string) Patience {
	limit := longestPatience
	if deadline, limited := ctx.Deadline(); limited {
		limit = min(limit, time.Until(deadline)/2)
	}
	if len(dryRun) > 0 {
		limit = 0
	}
	return Patience{time.Now().Add(limit)}
}

// WouldWait says whether AwaitRecorded would.
func (p Patience) WouldWait(live *osacv1alpha1.BareMetalInstance) bool {
	return time.Now().Before(p.until) && hasUnrecordedChange(live)
}

// AwaitRecorded returns the instance as it is when the wait ends.
func (p Patience) AwaitRecorded(
	ctx context.Context, read Reader, live *osacv1alpha1.BareMetalInstance,
) (*osacv1alpha1.BareMetalInstance, error) {
	if !p.WouldWait(live) {
		return live, nil
	}
	err := wait.PollUntilContextCancel(ctx, patiencePoll, false, func(ctx context.Context) (_ bool, err error) {
		live, err = read(ctx)
		return err == nil && !p.WouldWait(live), err
	})
	return live, err
}

// hasUnrecordedChange says whether the hub may be acting on a change, and has yet to say so in the status.
func hasUnrecordedChange(instance *osacv1alpha1.BareMetalInstance) bool {
	state := StateOf(instance)
	awaitsFirstJob := state == StateProvisioning && HasStatus(instance) && instance.Spec.HostClass != "" &&
		instance.Spec.TemplateID != osacv1alpha1.TemplateNoop && LatestProvisioning(instance) == nil
	return awaitsFirstJob || Lag(instance, state) != ""
}

// Reader returns an instance as the server has it now.
type Reader func(context.Context) (*osacv1alpha1.BareMetalInstance, error)

// RetryStale repeats a read and write that another writer came between.
func RetryStale(readAndWrite func() error) error {
	return retry.OnError(wait.Backoff{Steps: 30, Duration: 2 * time.Millisecond, Factor: 1.15, Jitter: 1}, func(err error) bool {
		return apierrors.IsConflict(err) && !apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict)
	}, readAndWrite)
}
