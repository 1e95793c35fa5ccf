package baremetal

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	osacclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/sdk/hostrules"
)

const (
	// longestPatience is several times what a hub takes to launch a job and record it.
	longestPatience = 5 * time.Second
	patiencePoll    = 50 * time.Millisecond
)

// patience holds a write back while the hub has not recorded what it does about an earlier change. A write in that
// time makes the hub's own write conflict. It then launches the job again, or reboots again, or misses that the host goes off.
type patience struct{ until time.Time }

// newPatience leaves half of the context's time for the write itself, which goes ahead even if the hub is down.
func newPatience(ctx context.Context, dryRun []string) patience {
	limit := longestPatience
	if deadline, limited := ctx.Deadline(); limited {
		limit = min(limit, time.Until(deadline)/2)
	}
	if len(dryRun) > 0 {
		limit = 0
	}
	return patience{time.Now().Add(limit)}
}

// awaitRecorded returns the instance as it is when the wait ends.
func (p patience) awaitRecorded(
	ctx context.Context, instances osacclient.BareMetalInstanceInterface, live *osacv1alpha1.BareMetalInstance,
) (*osacv1alpha1.BareMetalInstance, error) {
	isOver := func() bool { return !hasUnrecordedChange(live) || !time.Now().Before(p.until) }
	if isOver() {
		return live, nil
	}
	name := live.Name
	err := wait.PollUntilContextCancel(ctx, patiencePoll, false, func(ctx context.Context) (_ bool, err error) {
		live, err = instances.Get(hostrules.Uncached(ctx), name, metav1.GetOptions{})
		return err == nil && isOver(), err
	})
	return live, err
}

func hasUnrecordedChange(instance *osacv1alpha1.BareMetalInstance) bool {
	state := StateOf(instance)
	awaitsFirstJob := state == StateProvisioning && hasStatus(instance) && instance.Spec.HostClass != "" &&
		instance.Spec.TemplateID != osacv1alpha1.TemplateNoop && latestProvisioning(instance) == nil
	return awaitsFirstJob || lag(instance, state) != ""
}
