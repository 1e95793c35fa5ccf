package baremetal

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	osacac "github.com/ironpool-dev/ironpool/applyconfiguration/osac/v1alpha1"
	osacclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/sdk/hostrules"
)

// ErrNoReboot is wrapped when the hub would acknowledge a restart without rebooting the host.
var ErrNoReboot = errors.New("the hub would acknowledge the restart with no reboot")

// CheckRestart says whether a new restartTrigger would reboot the host. If not, the error wraps ErrNoReboot. That is
// so until the host is known to be on, since on Metal3 a restart keeps a host that is off from ever coming on.
// An instance with no status at all passes. Call it yourself before you change the trigger with another client.
func CheckRestart(instance *osacv1alpha1.BareMetalInstance) error {
	if instance.Spec.RunStrategy == osacv1alpha1.RunStrategyHalted {
		return fmt.Errorf("its runStrategy is Halted, so %w", ErrNoReboot)
	}
	if hasStatus(instance) && !isKnownToBeOn(instance) {
		return fmt.Errorf("it is %s and not known to be on, so %w: wait until it is Running", StateOf(instance), ErrNoReboot)
	}
	return nil
}

func hasStatus(instance *osacv1alpha1.BareMetalInstance) bool {
	return instance.Status.Phase != "" || len(instance.Status.Conditions) > 0
}

func isKnownToBeOn(instance *osacv1alpha1.BareMetalInstance) bool {
	power := meta.FindStatusCondition(instance.Status.Conditions, osacv1alpha1.ConditionPowerSynced)
	return power != nil && power.Status == metav1.ConditionTrue && !isSeenOff(instance, power)
}

// triggerToSend returns the restartTrigger that is safe to write, for a spec that asks for one and for a run strategy.
func triggerToSend(live *osacv1alpha1.BareMetalInstance, asked int64, strategy osacv1alpha1.RunStrategy) int64 {
	stored := live.Spec.RestartTrigger
	if asked == hostrules.TriggerBefore(live) {
		return stored // To go back would restart the host again.
	}
	// Another value for a restart that is pending already does no more harm.
	if isPending := stored != live.Status.RestartTrigger; isPending || !hasStatus(live) {
		return asked
	}
	if strategy == osacv1alpha1.RunStrategyHalted {
		// The hub acknowledges it with no reboot. But while the hub is busy, it would stay pending until a later power-on.
		if state := StateOf(live); state == StateRunning || state == StateStopped {
			return asked
		}
		return stored
	}
	if CheckRestart(live) != nil {
		return stored
	}
	return asked
}

// Restart asks for an instance to be restarted, by giving restartTrigger a new value. Unless the host is
// known to be on, the error wraps ErrNoReboot.
// An Apply of the trigger from before does not restart the host again.
func Restart(
	ctx context.Context,
	instances osacclient.BareMetalInstanceInterface,
	name string,
	options metav1.PatchOptions,
) (instance *osacv1alpha1.BareMetalInstance, err error) {
	hub := newPatience(ctx, options.DryRun)
	err = retryStale(func() error {
		live, err := instances.Get(hostrules.Uncached(ctx), name, metav1.GetOptions{})
		if err == nil && live.Spec.RunStrategy != osacv1alpha1.RunStrategyHalted {
			live, err = hub.awaitRecorded(ctx, instances, live)
		}
		if err != nil {
			return err
		}
		if err := CheckRestart(live); err != nil {
			return err
		}
		// A value that the status already has would look like a finished restart.
		trigger := max(live.Spec.RestartTrigger, live.Status.RestartTrigger) + 1
		instance, err = patch(ctx, instances, name, new(osacac.BareMetalInstanceApplyConfiguration).
			WithAnnotations(map[string]string{hostrules.AnnotationRestarted: fmt.Sprint(hostrules.TriggerBefore(live), " ", trigger)}).
			WithResourceVersion(live.ResourceVersion).WithSpec(osacac.BareMetalInstanceSpec().WithRestartTrigger(trigger)), options)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("restart BareMetalInstance %q: %w", name, err)
	}
	return instance, nil
}
