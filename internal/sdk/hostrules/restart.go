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
	if !isKnownToBeOn(instance) && (HasStatus(instance) || instance.Spec.ExternalHostID == "") {
		return fmt.Errorf("it is %s and not known to be on, so %w: wait until it is Running", StateOf(instance), ErrNoReboot)
	}
	if IgnoresReboots(instance) {
		return fmt.Errorf("no template has given it an image, and Metal3 reboots no such host, so %w: power it off and on instead", ErrNoReboot)
	}
	return nil
}

// IgnoresReboots says that a restart of the host would never end.
func IgnoresReboots(instance *osacv1alpha1.BareMetalInstance) bool {
	return instance.Spec.HostClass == "metal3" && instance.Spec.TemplateID == osacv1alpha1.TemplateNoop &&
		LatestJob(osacv1alpha1.JobTypeProvision, instance.Status.Jobs, instance.Status.ProvisioningJobs) == nil
}

// HasStatus says whether the hub has reported anything yet.
func HasStatus(instance *osacv1alpha1.BareMetalInstance) bool {
	return instance.Status.Phase != "" || len(instance.Status.Conditions) > 0
}

func isKnownToBeOn(instance *osacv1alpha1.BareMetalInstance) bool {
	power := meta.FindStatusCondition(instance.Status.Conditions, osacv1alpha1.ConditionPowerSynced)
	return power != nil && power.Status == metav1.ConditionTrue && !isSeenOff(instance, power)
}

// AnnotationRestarted holds the last restartTrigger that a manifest has asked for, and the instance's own at that time. The two differ
// after baremetal.Restart, and after a trigger that needed no reboot.
const AnnotationRestarted = "ironpool.dev/restarted"

// LastAsked returns the restartTrigger that the instance's manifest had when it was last written.
func LastAsked(instance *osacv1alpha1.BareMetalInstance) int64 {
	var asked, stored int64
	_, unset := fmt.Sscan(instance.Annotations[AnnotationRestarted], &asked, &stored)
	if unset != nil || stored != instance.Spec.RestartTrigger {
		return instance.Spec.RestartTrigger
	}
	return asked
}

// IsRestartUnsent says whether a manifest's trigger asks for a restart that the instance does not have. Only a raise does.
func IsRestartUnsent(instance *osacv1alpha1.BareMetalInstance, trigger int64) bool {
	return trigger != 0 && trigger > LastAsked(instance) && trigger != instance.Spec.RestartTrigger
}

// Trigger is the restartTrigger that is safe to write.
type Trigger struct {
	Value int64
	// Note, unless it is "", is the AnnotationRestarted to write with it.
	Note string
}

// DecideTrigger is the one rule for every write, given the trigger that it asks for and the run strategy that it leaves.
// The hub restarts a host whenever the spec's trigger differs from the status's, and Metal3 keeps a host off for good
// if it is off at that moment. So no write leaves a restart pending on a host that is not known to be on.
func DecideTrigger(live *osacv1alpha1.BareMetalInstance, asked int64, strategy osacv1alpha1.RunStrategy) Trigger {
	stored, acknowledged := live.Spec.RestartTrigger, live.Status.RestartTrigger
	isHalted := strategy == osacv1alpha1.RunStrategyHalted
	// A host that is to be off, or has yet to boot for the first time, needs no reboot. The note makes the trigger count as used.
	needsNoReboot := isHalted || meta.FindStatusCondition(live.Status.Conditions, osacv1alpha1.ConditionPowerSynced) == nil
	counted := func(value int64) Trigger { return Trigger{value, fmt.Sprint(max(asked, LastAsked(live)), " ", value)} }

	switch {
	case live.Spec.RunStrategy == osacv1alpha1.RunStrategyHalted && !isHalted && stored != acknowledged && HasStatus(live):
		return counted(acknowledged) // Another tool has left a restart pending, and this power-on stands in for it.
	case !IsRestartUnsent(live, asked):
		return Trigger{Value: stored}
	case !isHalted && CheckRestart(live) == nil:
		return Trigger{Value: asked}
	case needsNoReboot:
		return counted(stored)
	default:
		return Trigger{Value: stored} // It waits for a write that finds the host on.
	}
}
