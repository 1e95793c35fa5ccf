package baremetal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	osacac "github.com/ironpool-dev/ironpool/applyconfiguration/osac/v1alpha1"
	osacclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/osac/v1alpha1"
)

// ErrNoReboot is wrapped when the hub would acknowledge a restart without rebooting the host.
var ErrNoReboot = errors.New("the hub would acknowledge the restart with no reboot")

// CheckRestart says whether a new restartTrigger would reboot the host. If not, the error wraps ErrNoReboot.
// Restart calls it. Call it yourself before you change the trigger in another way.
func CheckRestart(instance *osacv1alpha1.BareMetalInstance) error {
	switch state := StateOf(instance); {
	case instance.Spec.RunStrategy == osacv1alpha1.RunStrategyHalted:
		return fmt.Errorf("its runStrategy is Halted, so %w", ErrNoReboot)
	case state == StateStarting || state == StateStopped:
		return fmt.Errorf("it is %s, so %w: wait until it is Running", state, ErrNoReboot)
	}
	return nil
}

// PowerOn asks for an instance to be on. It patches runStrategy and nothing else.
func PowerOn(
	ctx context.Context,
	instances osacclient.BareMetalInstanceInterface,
	name string,
	options metav1.PatchOptions,
) (*osacv1alpha1.BareMetalInstance, error) {
	return setRunStrategy(ctx, instances, name, osacv1alpha1.RunStrategyAlways, options)
}

// PowerOff asks for an instance to be off. It patches runStrategy and nothing else.
func PowerOff(
	ctx context.Context,
	instances osacclient.BareMetalInstanceInterface,
	name string,
	options metav1.PatchOptions,
) (*osacv1alpha1.BareMetalInstance, error) {
	return setRunStrategy(ctx, instances, name, osacv1alpha1.RunStrategyHalted, options)
}

func setRunStrategy(
	ctx context.Context,
	instances osacclient.BareMetalInstanceInterface,
	name string,
	strategy osacv1alpha1.RunStrategy,
	options metav1.PatchOptions,
) (*osacv1alpha1.BareMetalInstance, error) {
	change := new(osacac.BareMetalInstanceApplyConfiguration).WithSpec(osacac.BareMetalInstanceSpec().WithRunStrategy(strategy))
	instance, err := patch(ctx, instances, name, change, options)
	if err != nil {
		return nil, fmt.Errorf("set runStrategy %s on BareMetalInstance %q: %w", strategy, name, err)
	}
	return instance, nil
}

// Restart asks for an instance to be restarted, by giving restartTrigger a new value. If the host is off
// or its power is changing, the hub would acknowledge that with no reboot, so the error wraps ErrNoReboot.
// An Apply of the trigger from before does not restart the host again.
func Restart(
	ctx context.Context,
	instances osacclient.BareMetalInstanceInterface,
	name string,
	options metav1.PatchOptions,
) (instance *osacv1alpha1.BareMetalInstance, err error) {
	err = retryStale(func() error {
		live, err := instances.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if err := CheckRestart(live); err != nil {
			return err
		}
		// A value that the status already has would look like a finished restart.
		trigger := max(live.Spec.RestartTrigger, live.Status.RestartTrigger) + 1
		instance, err = patch(ctx, instances, name, new(osacac.BareMetalInstanceApplyConfiguration).
			WithAnnotations(map[string]string{annotationRestarted: fmt.Sprint(triggerBeforeRestarts(live), " ", trigger)}).
			WithResourceVersion(live.ResourceVersion).WithSpec(osacac.BareMetalInstanceSpec().WithRestartTrigger(trigger)), options)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("restart BareMetalInstance %q: %w", name, err)
	}
	return instance, nil
}

// annotationRestarted holds the restartTrigger from before Restart was called, and the one that it set.
const annotationRestarted = "ironpool.dev/restarted"

// triggerBeforeRestarts returns the restartTrigger that the instance's manifest has, if Restart has since changed it.
func triggerBeforeRestarts(instance *osacv1alpha1.BareMetalInstance) int64 {
	var before, after int64
	_, unset := fmt.Sscan(instance.Annotations[annotationRestarted], &before, &after)
	if unset != nil || after != instance.Spec.RestartTrigger {
		return instance.Spec.RestartTrigger
	}
	return before
}

func patch(
	ctx context.Context,
	instances osacclient.BareMetalInstanceInterface,
	name string,
	change *osacac.BareMetalInstanceApplyConfiguration,
	options metav1.PatchOptions,
) (*osacv1alpha1.BareMetalInstance, error) {
	body, err := json.Marshal(change)
	if err != nil {
		return nil, err
	}
	options.FieldValidation = metav1.FieldValidationStrict // an older hub would drop a field that it lacks and say OK
	return instances.Patch(ctx, name, types.MergePatchType, body, options)
}
