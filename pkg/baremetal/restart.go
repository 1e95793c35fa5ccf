package baremetal

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	osacac "github.com/ironpool-dev/ironpool/applyconfiguration/osac/v1alpha1"
	osacclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/sdk/await"
	"github.com/ironpool-dev/ironpool/internal/sdk/hostrules"
)

// Restart asks for an instance to be restarted, by giving restartTrigger a new value. Unless the host is
// known to be on, the error wraps ErrNoReboot.
// An Apply of the trigger from before does not restart the host again.
func Restart(
	ctx context.Context,
	instances osacclient.BareMetalInstanceInterface,
	name string,
	options metav1.PatchOptions,
) (instance *osacv1alpha1.BareMetalInstance, err error) {
	hub := patienceFor(instances, options)
	err = await.RetryStale(func() error {
		live, err := instances.Get(ctx, name, metav1.GetOptions{})
		if err == nil && live.Spec.RunStrategy != osacv1alpha1.RunStrategyHalted {
			live, err = hub.AwaitRecorded(ctx, reader(instances, name), live)
		}
		if err != nil {
			return err
		}
		if err := CheckRestart(live); err != nil {
			return err
		}
		// A value that the status already has would look like a finished restart.
		trigger := max(live.Spec.RestartTrigger, live.Status.RestartTrigger, hostrules.LastAsked(live)) + 1
		instance, err = patch(ctx, instances, name, new(osacac.BareMetalInstanceApplyConfiguration).
			WithAnnotations(map[string]string{hostrules.AnnotationRestarted: fmt.Sprint(hostrules.LastAsked(live), " ", trigger)}).
			WithResourceVersion(live.ResourceVersion).WithSpec(osacac.BareMetalInstanceSpec().WithRestartTrigger(trigger)), options)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("restart BareMetalInstance %q: %w", name, err)
	}
	return instance, nil
}
