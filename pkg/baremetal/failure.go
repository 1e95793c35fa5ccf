package baremetal

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/sdk/hostrules"
)

// Failure returns why an instance is in StateFailed, or why one in another state will get no further:
// its deprovisioning has failed, its attachments cannot be served, or its restart cannot end.
// It returns nil otherwise, and for a failure from before a change of the template or its parameters.
func Failure(instance *osacv1alpha1.BareMetalInstance) error {
	switch StateOf(instance) {
	case StateFailed:
		if hostrules.Superseded(instance) {
			return nil
		}
		return causeOfFailure(instance)
	case StateDeleting:
		if job := hostrules.LatestJob(osacv1alpha1.JobTypeDeprovision, instance.Status.Jobs, instance.Status.ProvisioningJobs); hostrules.HasFailed(job) {
			return fmt.Errorf("deprovisioning holds the instance: %s", describeJob(job))
		}
	case StateProvisioning:
		if hostrules.HasStatus(instance) && instance.Spec.ExternalHostID == "" && len(instance.Spec.NetworkAttachments) > 1 {
			return hostrules.AttachmentFault(instance.Spec)
		}
	case StateStarting:
		if isKeptOff(instance) {
			return errKeptOff
		}
		if hostrules.IgnoresReboots(instance) && instance.Spec.RestartTrigger != instance.Status.RestartTrigger {
			return errors.New("a restart is pending on a host that no template has given an image, and Metal3 ignores that: power it off and on")
		}
	}
	return nil
}

var errKeptOff = errors.New("a restart is pending on a host that is off, and Metal3 then keeps it off: " +
	"power it off, wait until it is Stopped, and power it on")

// isKeptOff is for a host that is Starting. With no report on its power, only a template would have switched it on.
func isKeptOff(instance *osacv1alpha1.BareMetalInstance) bool {
	spec, status := instance.Spec, instance.Status
	isOff := status.RunStrategy == osacv1alpha1.RunStrategyHalted || (status.RunStrategy == "" && spec.TemplateID == osacv1alpha1.TemplateNoop)
	return isOff && spec.RestartTrigger != status.RestartTrigger && spec.HostClass != "openstack"
}

func causeOfFailure(instance *osacv1alpha1.BareMetalInstance) error {
	job := hostrules.FailedJob(instance)
	if job != nil && job.Message != "" {
		return fmt.Errorf("template %s: %s", instance.Spec.TemplateID, describeJob(job))
	}
	// An attachment fails after the host is allocated, and before it is provisioned.
	var likely error
	if instance.Spec.ExternalHostID != "" && hostrules.LatestProvisioning(instance) == nil {
		likely = hostrules.AttachmentFault(instance.Spec)
	}
	if condition := failedCondition(instance); condition != nil {
		message := cmp.Or(condition.Message, "the hub gives no message")
		return errors.Join(fmt.Errorf("%s is False (%s): %s", condition.Type, condition.Reason, message), likely)
	}
	if job != nil {
		return fmt.Errorf("template %s: %s", instance.Spec.TemplateID, describeJob(job))
	}
	return cmp.Or(likely, errors.New("the hub reports phase Failed, and no cause"))
}

// failedCondition looks at the known conditions first, since a hub with selectors alone has others that are False when all is well.
func failedCondition(instance *osacv1alpha1.BareMetalInstance) *metav1.Condition {
	known := []string{osacv1alpha1.ConditionPowerSynced, osacv1alpha1.ConditionProvisionTemplateComplete, osacv1alpha1.ConditionAllocated}
	conditions := slices.Clone(instance.Status.Conditions)
	slices.SortStableFunc(conditions, func(a, b metav1.Condition) int { return slices.Index(known, b.Type) - slices.Index(known, a.Type) })
	for _, condition := range conditions {
		if condition.Status == metav1.ConditionFalse && !hostrules.IsUnderWay(&condition) {
			return &condition
		}
	}
	return nil
}

func describeJob(job *osacv1alpha1.Job) string {
	described := fmt.Sprintf("job %s %s", job.JobID, strings.ToLower(string(job.State)))
	if job.Message == "" {
		return described
	}
	return described + ": " + job.Message
}
