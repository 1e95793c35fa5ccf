package hostrules

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
)

// ErrNoReboot is wrapped when the hub would acknowledge a restart without rebooting the host.
var ErrNoReboot = errors.New("the hub would acknowledge the restart with no reboot")

// CheckRestart is baremetal.CheckRestart, which documents it.
func CheckRestart(instance *osacv1alpha1.BareMetalInstance) error {
	if instance.Spec.RunStrategy == osacv1alpha1.RunStrategyHalted {
		return fmt.Errorf("its runStrategy is Halted, so %w", ErrNoReboot)
	}
	if HasStatus(instance) && !isKnownToBeOn(instance) {
		return fmt.Errorf("it is %s and not known to be on, so %w: wait until it is Running", StateOf(instance), ErrNoReboot)
	}
	return nil
}

// HasStatus says whether the hub has reported anything yet.
func HasStatus(instance *osacv1alpha1.BareMetalInstance) bool {
	return instance.Status.Phase != "" || len(instance.Status.Conditions) > 0
}

func isKnownToBeOn(instance *osacv1alpha1.BareMetalInstance) bool {
	power := meta.FindStatusCondition(instance.Status.Conditions, osacv1alpha1.ConditionPowerSynced)
	return power != nil && power.Status == metav1.ConditionTrue && !isSeenOff(instance, power)
}

// triggerToSend returns the restartTrigger that is safe to write, for a spec that asks for one and for a run strategy.
func triggerToSend(live *osacv1alpha1.BareMetalInstance, asked int64, strategy osacv1alpha1.RunStrategy) int64 {
	stored := live.Spec.RestartTrigger
	if asked == 0 || asked == TriggerBefore(live) {
		return stored // To unset it or to go back would restart the host again.
	}
	// Another value for a restart that is pending already does no more harm.
	if isPending := stored != live.Status.RestartTrigger; isPending || !HasStatus(live) {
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
