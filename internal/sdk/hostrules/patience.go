package hostrules

import (
	"context"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
)

const patiencePoll = 50 * time.Millisecond

// Patience holds a write back while the hub has not recorded what it does about an earlier change. A write in that
// time makes the hub's own write conflict. It then launches the job again, or reboots again, or misses that the host goes off.
// The zero value does not wait.
type Patience struct{ waits bool }

// NewPatience waits for any write but a dry run.
func NewPatience(dryRun []string) Patience { return Patience{waits: len(dryRun) == 0} }

// WouldWait says whether AwaitRecorded would.
func (p Patience) WouldWait(live *osacv1alpha1.BareMetalInstance) bool {
	return p.waits && Unrecorded(live) != ""
}

// AwaitRecorded returns the instance as it is when the wait ends. If ctx ends first it fails, and nothing may be written.
func (p Patience) AwaitRecorded(
	ctx context.Context, read Reader, live *osacv1alpha1.BareMetalInstance,
) (*osacv1alpha1.BareMetalInstance, error) {
	if !p.WouldWait(live) {
		return live, nil
	}
	name, cause, began := live.Name, Unrecorded(live), time.Now()
	tell := sync.OnceFunc(func() {
		klog.FromContext(ctx).Info("Waiting for the hub to record an earlier change", "instance", name, "state", cause)
	})
	err := wait.PollUntilContextCancel(ctx, patiencePoll, false, func(ctx context.Context) (_ bool, err error) {
		if time.Since(began) > 2*time.Second {
			tell()
			time.Sleep(10 * patiencePoll) // A hub that is this busy needs no more requests.
		}
		live, err = read(ctx)
		return err == nil && !p.WouldWait(live), err
	})
	if err != nil && ctx.Err() != nil {
		return nil, fmt.Errorf("nothing was written, since the hub has not recorded an earlier change and would then repeat it (is its operator running?): "+
			"the instance is %s: %w", cause, err)
	}
	return live, err
}

// Unrecorded describes an instance on which the hub may be acting, and has yet to say so in the status. Else it returns "".
func Unrecorded(instance *osacv1alpha1.BareMetalInstance) string {
	state := StateOf(instance)
	if state == StateProvisioning && HasStatus(instance) && instance.Spec.HostClass != "" &&
		instance.Spec.TemplateID != osacv1alpha1.TemplateNoop && LatestProvisioning(instance) == nil {
		return "about to get its first job"
	}
	return Lag(instance, state)
}

// Reader returns an instance as the server has it now.
type Reader func(context.Context) (*osacv1alpha1.BareMetalInstance, error)
