package baremetal

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	osacclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/sdk/await"
	"github.com/ironpool-dev/ironpool/internal/sdk/hostrules"
)

// WaitState waits until the named instance is in a state, and returns it. Running and Stopped count
// only once CaughtUp holds, so a wait after Apply ends when that change has been carried out. It waits
// through Failed. When ctx ends, the error wraps ctx's and reports the last state seen.
func WaitState(
	ctx context.Context,
	instances osacclient.BareMetalInstanceInterface,
	name string,
	state State,
) (*osacv1alpha1.BareMetalInstance, error) {
	known := []State{StateProvisioning, StateStarting, StateRunning, StateStopping, StateStopped, StateFailed, StateDeleting}
	if !slices.Contains(known, state) {
		return nil, fmt.Errorf("wait for BareMetalInstance %q: the state %q is not one of %v", name, state, known)
	}
	instance, err := await.Object(ctx, instances, name, func(instance *osacv1alpha1.BareMetalInstance) (string, error) {
		return pending(instance, state)
	})
	if err != nil {
		return nil, fmt.Errorf("wait until BareMetalInstance %q is %s: %w", name, state, err)
	}
	return instance, nil
}

// WaitRestarted waits until the hub has acted on the spec's restartTrigger and the power is as the spec says.
// If it finds the restart pending on a host that is off, the error wraps ErrNoReboot.
func WaitRestarted(
	ctx context.Context,
	instances osacclient.BareMetalInstanceInterface,
	name string,
) (*osacv1alpha1.BareMetalInstance, error) {
	instance, err := await.Object(ctx, instances, name, func(instance *osacv1alpha1.BareMetalInstance) (string, error) {
		// A real reboot is Starting too, but leaves status.runStrategy at Always.
		isOff := instance.Spec.RunStrategy == osacv1alpha1.RunStrategyHalted || instance.Status.RunStrategy == osacv1alpha1.RunStrategyHalted
		if isOff && instance.Spec.RestartTrigger != instance.Status.RestartTrigger {
			return "", fmt.Errorf("the host is off, so %w", ErrNoReboot)
		}
		return pending(instance, StateRunning, StateStopped)
	})
	if err != nil {
		return nil, fmt.Errorf("wait until BareMetalInstance %q has restarted: %w", name, err)
	}
	return instance, nil
}

// pending describes an instance that is in none of the wanted states yet, or returns "".
func pending(instance *osacv1alpha1.BareMetalInstance, wanted ...State) (string, error) {
	state, failure := StateOf(instance), Failure(instance)
	switch behind := hostrules.Lag(instance, state); {
	case behind != "":
		return behind, nil
	case slices.Contains(wanted, state):
		return "", nil
	case state == StateDeleting:
		return "", errors.Join(errors.New("it is being deleted"), failure)
	case failure != nil:
		return fmt.Sprintf("%s: %v", state, failure), nil
	}
	description := string(state)
	for _, condition := range instance.Status.Conditions {
		if condition.Status == metav1.ConditionFalse {
			description += fmt.Sprintf(", %s=False (%s: %s)", condition.Type, condition.Reason, condition.Message)
		}
	}
	return description, nil
}
