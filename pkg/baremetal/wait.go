package baremetal

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	osacclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/await"
)

// WaitState waits until the named instance is in a state, and returns it. Running and Stopped count
// only once the status has caught up with the spec's runStrategy and restartTrigger. It waits through
// Failed. When ctx ends, the error wraps ctx's and reports the last state seen.
//
// The status does not say which templateParameters it is about, so after changing those,
// wait for StateProvisioning first.
func WaitState(ctx context.Context, instances osacclient.BareMetalInstanceInterface, name string, state State) (*osacv1alpha1.BareMetalInstance, error) {
	if known := []State{StateProvisioning, StateStarting, StateRunning, StateStopping, StateStopped, StateFailed, StateDeleting}; !slices.Contains(known, state) {
		return nil, fmt.Errorf("wait for BareMetalInstance %q: the state %q is not one of %v", name, state, known)
	}
	instance, err := waitFor(ctx, instances, name, state)
	if err != nil {
		return nil, fmt.Errorf("wait until BareMetalInstance %q is %s: %w", name, state, err)
	}
	return instance, nil
}

// WaitRestarted waits until the hub has acted on the spec's restartTrigger and the power is as the spec says.
func WaitRestarted(ctx context.Context, instances osacclient.BareMetalInstanceInterface, name string) (*osacv1alpha1.BareMetalInstance, error) {
	instance, err := waitFor(ctx, instances, name, StateRunning, StateStopped)
	if err != nil {
		return nil, fmt.Errorf("wait until BareMetalInstance %q has restarted: %w", name, err)
	}
	return instance, nil
}

func waitFor(ctx context.Context, instances osacclient.BareMetalInstanceInterface, name string, wanted ...State) (*osacv1alpha1.BareMetalInstance, error) {
	return await.Object(ctx, instances, name, func(instance *osacv1alpha1.BareMetalInstance) (string, error) {
		state, spec := StateOf(instance), instance.Spec
		switch settled := state == StateRunning || state == StateStopped; {
		case settled && spec.RestartTrigger != instance.Status.RestartTrigger:
			return fmt.Sprintf("%s, with restart %d still to come", state, spec.RestartTrigger), nil
		case settled && spec.RunStrategy != "" && (state == StateStopped) != (spec.RunStrategy == osacv1alpha1.RunStrategyHalted):
			return fmt.Sprintf("%s, but the spec says %s", state, spec.RunStrategy), nil
		case slices.Contains(wanted, state):
			return "", nil
		case state == StateDeleting:
			return "", errors.New("it is being deleted")
		}
		pending := string(state)
		for _, condition := range instance.Status.Conditions {
			if condition.Status == metav1.ConditionFalse {
				pending += fmt.Sprintf(", %s=False (%s: %s)", condition.Type, condition.Reason, condition.Message)
			}
		}
		return pending, nil
	})
}
