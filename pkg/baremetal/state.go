package baremetal

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/configversion"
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
// CaughtUp tells.
func StateOf(instance *osacv1alpha1.BareMetalInstance) State {
	status, job := &instance.Status, latestProvisioning(instance)
	template := meta.FindStatusCondition(status.Conditions, osacv1alpha1.ConditionProvisionTemplateComplete)
	// The hub removes no condition, so this one stays True while the host is provisioned again.
	power := meta.FindStatusCondition(status.Conditions, osacv1alpha1.ConditionPowerSynced)
	switch {
	case instance.DeletionTimestamp != nil || status.Phase == osacv1alpha1.PhaseDeleting:
		return StateDeleting
	case status.Phase == osacv1alpha1.PhaseFailed || failedJob(instance) != nil:
		return StateFailed
	case job != nil && (job.State != osacv1alpha1.JobStateSucceeded || job.ConfigVersion != status.DesiredConfigVersion),
		template != nil && template.Status != metav1.ConditionTrue,
		power == nil || power.Status == metav1.ConditionUnknown:
		return StateProvisioning
	case power.Status == metav1.ConditionTrue:
		seen := status.RunStrategy
		if seen == osacv1alpha1.RunStrategyHalted || (seen == "" && power.Reason == osacv1alpha1.ReasonPowerOff) {
			return StateStopped
		}
		return StateRunning
	case !isUnderWay(power):
		return StateFailed
	case instance.Spec.RunStrategy == osacv1alpha1.RunStrategyHalted:
		return StateStopping
	}
	return StateStarting
}

// Failure returns why an instance is in StateFailed. It returns nil in any other state, and for a
// failure from before a change of the template or its parameters.
func Failure(instance *osacv1alpha1.BareMetalInstance) error {
	if StateOf(instance) != StateFailed || configversion.Superseded(instance) {
		return nil
	}
	job := failedJob(instance)
	if job != nil && job.Message != "" {
		return fmt.Errorf("template %s: job %s %s: %s", instance.Spec.TemplateID, job.JobID, strings.ToLower(string(job.State)), job.Message)
	}
	// A newer hub has conditions that are False when all is well, so the known ones come first.
	conditions := slices.Clone(instance.Status.Conditions)
	rank := func(condition metav1.Condition) int {
		return -slices.Index([]string{
			osacv1alpha1.ConditionPowerSynced, osacv1alpha1.ConditionProvisionTemplateComplete, osacv1alpha1.ConditionAllocated,
		}, condition.Type)
	}
	slices.SortStableFunc(conditions, func(a, b metav1.Condition) int { return rank(a) - rank(b) })
	for _, condition := range conditions {
		if condition.Status == metav1.ConditionFalse && !isUnderWay(&condition) {
			return fmt.Errorf("%s is False (%s): %s", condition.Type, condition.Reason, cmp.Or(condition.Message, "the hub gives no message"))
		}
	}
	if job != nil {
		return fmt.Errorf("template %s: job %s %s", instance.Spec.TemplateID, job.JobID, strings.ToLower(string(job.State)))
	}
	return errors.New("the hub reports phase Failed, and no cause")
}

// CaughtUp says whether the hub has done all that the spec asks: the host is provisioned with this
// template and these parameters, has been restarted, and is on or off as runStrategy says. It makes no call.
//
// The status does not say which parameters it is about. So for a moment after those change, this is
// right only if they were changed by Apply or WithSpec.
func CaughtUp(instance *osacv1alpha1.BareMetalInstance) bool {
	state := StateOf(instance)
	return (state == StateRunning || state == StateStopped) && lag(instance, state) == ""
}

// lag says what of the spec a state that looks final is not about yet, or returns "".
func lag(instance *osacv1alpha1.BareMetalInstance, state State) string {
	switch spec, settled := instance.Spec, state == StateRunning || state == StateStopped; {
	case (settled || state == StateFailed) && configversion.Superseded(instance):
		return fmt.Sprintf("%s, from before the change of the template or its parameters", state)
	case settled && spec.RestartTrigger != instance.Status.RestartTrigger:
		return fmt.Sprintf("%s, with restart %d still to come", state, spec.RestartTrigger)
	case settled && spec.RunStrategy != "" && (state == StateStopped) != (spec.RunStrategy == osacv1alpha1.RunStrategyHalted):
		return fmt.Sprintf("%s, but the spec says %s", state, spec.RunStrategy)
	}
	return ""
}

func isUnderWay(condition *metav1.Condition) bool {
	return condition.Reason == osacv1alpha1.ReasonProgressing || condition.Reason == osacv1alpha1.ReasonPowerSyncRequired
}

// latestProvisioning returns nil if no such job has run, as with the template noop.
func latestProvisioning(instance *osacv1alpha1.BareMetalInstance) *osacv1alpha1.Job {
	var latest *osacv1alpha1.Job
	for _, job := range slices.Concat(instance.Status.Jobs, instance.Status.ProvisioningJobs) {
		if job.Type == osacv1alpha1.JobTypeProvision && (latest == nil || !job.Timestamp.Before(&latest.Timestamp)) {
			latest = &job
		}
	}
	return latest
}

// failedJob returns the job that failed for the current configuration, or nil. During the back-off
// that follows, the phase is Progressing.
func failedJob(instance *osacv1alpha1.BareMetalInstance) *osacv1alpha1.Job {
	job := latestProvisioning(instance)
	if job == nil || job.ConfigVersion != instance.Status.DesiredConfigVersion ||
		(job.State != osacv1alpha1.JobStateFailed && job.State != osacv1alpha1.JobStateCanceled) {
		return nil
	}
	return job
}
