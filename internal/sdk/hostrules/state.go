package hostrules

import (
	"fmt"
	"slices"
	"strings"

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

// StateOf is baremetal.StateOf, which documents it.
func StateOf(instance *osacv1alpha1.BareMetalInstance) State {
	status, job := &instance.Status, LatestProvisioning(instance)
	template := meta.FindStatusCondition(status.Conditions, osacv1alpha1.ConditionProvisionTemplateComplete)
	if hasLeftItsTemplate(instance) {
		template = nil
	}
	// The hub removes no condition, so this one stays True while the host is provisioned again.
	power := meta.FindStatusCondition(status.Conditions, osacv1alpha1.ConditionPowerSynced)
	switch {
	case instance.DeletionTimestamp != nil || status.Phase == osacv1alpha1.PhaseDeleting:
		return StateDeleting
	case status.Phase == osacv1alpha1.PhaseFailed || FailedJob(instance) != nil:
		return StateFailed
	case job != nil && (job.State != osacv1alpha1.JobStateSucceeded || job.ConfigVersion != status.DesiredConfigVersion),
		template != nil && template.Status != metav1.ConditionTrue,
		power == nil || power.Status == metav1.ConditionUnknown:
		return StateProvisioning
	case power.Status == metav1.ConditionTrue:
		if isSeenOff(instance, power) {
			return StateStopped
		}
		return StateRunning
	case !IsUnderWay(power) && !isRetryingRestart(instance, power):
		return StateFailed
	case instance.Spec.RunStrategy == osacv1alpha1.RunStrategyHalted:
		return StateStopping
	}
	return StateStarting
}

// CaughtUp is baremetal.CaughtUp, which documents it.
func CaughtUp(instance *osacv1alpha1.BareMetalInstance) bool {
	state := StateOf(instance)
	return (state == StateRunning || state == StateStopped) && Lag(instance, state) == ""
}

// Lag says what of the spec a state that looks final is not about yet, or returns "".
func Lag(instance *osacv1alpha1.BareMetalInstance, state State) string {
	switch spec, settled := instance.Spec, state == StateRunning || state == StateStopped; {
	case (settled || state == StateFailed) && Superseded(instance):
		return fmt.Sprintf("%s, from before the change of the template or its parameters", state)
	case settled && spec.RestartTrigger != instance.Status.RestartTrigger:
		return fmt.Sprintf("%s, with restart %d still to come", state, spec.RestartTrigger)
	case settled && spec.RunStrategy != "" && (state == StateStopped) != (spec.RunStrategy == osacv1alpha1.RunStrategyHalted):
		return fmt.Sprintf("%s, but the spec says %s", state, spec.RunStrategy)
	}
	return ""
}

func isSeenOff(instance *osacv1alpha1.BareMetalInstance, power *metav1.Condition) bool {
	seen := instance.Status.RunStrategy
	return seen == osacv1alpha1.RunStrategyHalted || (seen == "" && power.Reason == osacv1alpha1.ReasonPowerOff)
}

// IsUnderWay says whether a condition is False only because the hub is still at work.
func IsUnderWay(condition *metav1.Condition) bool {
	return condition.Reason == osacv1alpha1.ReasonProgressing || condition.Reason == osacv1alpha1.ReasonPowerSyncRequired
}

// isRetryingRestart spots a host that is only busy. The hub gives that the reason of a failure.
func isRetryingRestart(instance *osacv1alpha1.BareMetalInstance, power *metav1.Condition) bool {
	return instance.Status.Phase == osacv1alpha1.PhaseProgressing &&
		power.Reason == osacv1alpha1.ReasonPowerSyncFailed && strings.Contains(power.Message, "will retry restart")
}

// hasLeftItsTemplate says that the template has become noop, and that the status's job and condition are leftovers.
// The hub never looks at them again.
func hasLeftItsTemplate(instance *osacv1alpha1.BareMetalInstance) bool {
	if instance.Spec.TemplateID != osacv1alpha1.TemplateNoop {
		return false
	}
	job := LatestJob(osacv1alpha1.JobTypeProvision, instance.Status.Jobs, instance.Status.ProvisioningJobs)
	return instance.Status.Phase == osacv1alpha1.PhaseReady || HasFailed(job)
}

// LatestProvisioning returns nil if no such job has run, or none counts, as with the template noop.
func LatestProvisioning(instance *osacv1alpha1.BareMetalInstance) *osacv1alpha1.Job {
	if hasLeftItsTemplate(instance) {
		return nil
	}
	return LatestJob(osacv1alpha1.JobTypeProvision, instance.Status.Jobs, instance.Status.ProvisioningJobs)
}

// LatestJob returns the newest job of a type, or nil.
func LatestJob(jobType osacv1alpha1.JobType, lists ...[]osacv1alpha1.Job) *osacv1alpha1.Job {
	var latest *osacv1alpha1.Job
	for _, job := range slices.Concat(lists...) {
		if job.Type == jobType && (latest == nil || !job.Timestamp.Before(&latest.Timestamp)) {
			latest = &job
		}
	}
	return latest
}

// HasFailed is false for nil.
func HasFailed(job *osacv1alpha1.Job) bool {
	return job != nil && (job.State == osacv1alpha1.JobStateFailed || job.State == osacv1alpha1.JobStateCanceled)
}

// FailedJob returns the job that failed for the current configuration, or nil. During the back-off
// that follows, the phase is Progressing.
func FailedJob(instance *osacv1alpha1.BareMetalInstance) *osacv1alpha1.Job {
	job := LatestProvisioning(instance)
	if !HasFailed(job) || job.ConfigVersion != instance.Status.DesiredConfigVersion {
		return nil
	}
	return job
}
