package baremetal

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
)

// State is an instance's phase and power in one word.
type State string

// The states. The hub's operator retries after StateFailed, so it is not final.
const (
	StateProvisioning State = "Provisioning"
	StateStarting     State = "Starting"
	StateRunning      State = "Running"
	StateStopping     State = "Stopping"
	StateStopped      State = "Stopped"
	StateFailed       State = "Failed"
	StateDeleting     State = "Deleting"
)

// StateOf returns the state that the hub last reported, which may be from before a change of the spec.
func StateOf(instance *osacv1alpha1.BareMetalInstance) State {
	power := meta.FindStatusCondition(instance.Status.Conditions, osacv1alpha1.ConditionPowerSynced)
	switch {
	case instance.DeletionTimestamp != nil || instance.Status.Phase == osacv1alpha1.PhaseDeleting:
		return StateDeleting
	case instance.Status.Phase == osacv1alpha1.PhaseFailed:
		return StateFailed
	case power == nil || power.Status == metav1.ConditionUnknown:
		return StateProvisioning
	case power.Status == metav1.ConditionTrue:
		seen := instance.Status.RunStrategy
		if seen == osacv1alpha1.RunStrategyHalted || (seen == "" && power.Reason == osacv1alpha1.ReasonPowerOff) {
			return StateStopped
		}
		return StateRunning
	case power.Reason != osacv1alpha1.ReasonProgressing:
		return StateFailed
	case instance.Spec.RunStrategy == osacv1alpha1.RunStrategyHalted:
		return StateStopping
	}
	return StateStarting
}
