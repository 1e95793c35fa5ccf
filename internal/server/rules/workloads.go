package rules

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

func (c *checker) selects(selector *metav1.LabelSelector, template *corev1.PodTemplateSpec) {
	// The walk reports a selector that is missing or malformed.
	if parsed, err := metav1.LabelSelectorAsSelector(selector); selector != nil && err == nil {
		c.refuseIf(!parsed.Matches(labels.Set(template.Labels)), spec.Child("template", "metadata", "labels"), template.Labels, "`selector` does not match template `labels`")
	}
}

// longRunning has what the workloads share whose pods never end.
func (c *checker) longRunning(selector *metav1.LabelSelector, template *corev1.PodTemplateSpec) {
	c.selects(selector, template)
	c.refuseIf(selector != nil && len(selector.MatchLabels)+len(selector.MatchExpressions) == 0, spec.Child("selector"), selector, "empty selector is invalid")
	pod := spec.Child("template", "spec")
	c.oneOf(string(template.Spec.RestartPolicy), pod.Child("restartPolicy"), string(corev1.RestartPolicyAlways))
	c.forbidIf(template.Spec.ActiveDeadlineSeconds != nil, pod.Child("activeDeadlineSeconds"), "activeDeadlineSeconds is not supported in this kind")
}

func isZero(amount *intstr.IntOrString) bool {
	return amount != nil && strings.Trim(amount.String(), "0%") == ""
}

func (c *checker) deployment(deployment *appsv1.DeploymentSpec) {
	c.longRunning(deployment.Selector, &deployment.Template)
	c.refuseIf(ptr.Deref(deployment.ProgressDeadlineSeconds, math.MaxInt32) <= deployment.MinReadySeconds,
		spec.Child("progressDeadlineSeconds"), deployment.ProgressDeadlineSeconds, "must be greater than minReadySeconds")
	if rolling, at := deployment.Strategy.RollingUpdate, spec.Child("strategy", "rollingUpdate"); rolling != nil {
		c.forbidIf(deployment.Strategy.Type == appsv1.RecreateDeploymentStrategyType, at, "may not be specified when strategy `type` is 'Recreate'")
		c.refuseIf(isZero(rolling.MaxSurge) && isZero(rolling.MaxUnavailable), at.Child("maxUnavailable"), rolling.MaxUnavailable, "may not be 0 when `maxSurge` is 0")
	}
}

// asItsPodsWillBe returns a copy whose template has what the controller gives each pod: its own host name, and a volume for each claim.
func asItsPodsWillBe(set *appsv1.StatefulSet) *appsv1.StatefulSet {
	set = set.DeepCopy()
	pod := &set.Spec.Template.Spec
	pod.Hostname, pod.Subdomain = "", ""
	for _, claim := range set.Spec.VolumeClaimTemplates {
		pod.Volumes = slices.DeleteFunc(pod.Volumes, func(volume corev1.Volume) bool { return volume.Name == claim.Name })
		source := &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name}
		pod.Volumes = append(pod.Volumes, corev1.Volume{Name: claim.Name, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: source}})
	}
	return set
}

func (c *checker) statefulSet(set *appsv1.StatefulSetSpec) {
	c.longRunning(set.Selector, &set.Template)
	c.refuseIf(set.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType && set.UpdateStrategy.RollingUpdate != nil,
		spec.Child("updateStrategy", "rollingUpdate"), set.UpdateStrategy.RollingUpdate, "only allowed for updateStrategy 'RollingUpdate'")
}

func (c *checker) daemonSet(set *appsv1.DaemonSetSpec) {
	c.longRunning(set.Selector, &set.Template)
	if rolling := set.UpdateStrategy.RollingUpdate; rolling != nil && set.UpdateStrategy.Type == appsv1.RollingUpdateDaemonSetStrategyType {
		c.refuseIf(isZero(rolling.MaxSurge) == isZero(rolling.MaxUnavailable),
			spec.Child("updateStrategy", "rollingUpdate", "maxSurge"), rolling.MaxSurge, "exactly one of maxSurge and maxUnavailable must be 0")
	}
}

func (c *checker) job(job *batchv1.Job) {
	c.requireIf(job.Spec.Selector == nil, spec.Child("selector"), "")
	c.selects(job.Spec.Selector, &job.Spec.Template)
	if !ptr.Deref(job.Spec.ManualSelector, false) {
		uid := job.Spec.Template.Labels[batchv1.ControllerUidLabel]
		generated := labels.Set{batchv1.ControllerUidLabel: uid, "controller-uid": uid, batchv1.JobNameLabel: job.Name, "job-name": job.Name}
		parsed, err := metav1.LabelSelectorAsSelector(job.Spec.Selector)
		c.refuseIf(err == nil && !parsed.Matches(generated), spec.Child("selector"), job.Spec.Selector, "`selector` not auto-generated")
	}
}

func (c *checker) jobSpec(job *batchv1.JobSpec, at *field.Path) {
	restart, restartAt := job.Template.Spec.RestartPolicy, at.Child("template", "spec", "restartPolicy")
	c.requireIf(restart == corev1.RestartPolicyAlways, restartAt, `valid values: "OnFailure", "Never"`)

	isIndexed := ptr.Deref(job.CompletionMode, "") == batchv1.IndexedCompletion
	c.requireIf(isIndexed && job.Completions == nil, at.Child("completions"), "when completion mode is Indexed")
	c.refuseIf(!isIndexed && (job.BackoffLimitPerIndex != nil || job.SuccessPolicy != nil), at.Child("completionMode"), job.CompletionMode, "must be Indexed for backoffLimitPerIndex and successPolicy")
	c.requireIf(job.MaxFailedIndexes != nil && job.BackoffLimitPerIndex == nil, at.Child("backoffLimitPerIndex"), "when maxFailedIndexes is specified")
	if job.PodFailurePolicy == nil {
		return
	}
	c.refuseIf(restart == corev1.RestartPolicyOnFailure, restartAt, restart, `only "Never" is supported when podFailurePolicy is specified`)
	c.oneOf(string(ptr.Deref(job.PodReplacementPolicy, batchv1.Failed)), at.Child("podReplacementPolicy"), string(batchv1.Failed))
	for i, rule := range job.PodFailurePolicy.Rules {
		at := at.Child("podFailurePolicy", "rules").Index(i)
		c.refuseIf((rule.OnExitCodes != nil) == (len(rule.OnPodConditions) > 0), at, "", "exactly one of onExitCodes and onPodConditions is required")
		if codes := rule.OnExitCodes; codes != nil {
			isOrdered := slices.IsSorted(codes.Values) && len(sets.New(codes.Values...)) == len(codes.Values)
			c.refuseIf(!isOrdered, at.Child("onExitCodes", "values"), codes.Values, "must be ordered, and without duplicates")
			c.refuseIf(codes.Operator == batchv1.PodFailurePolicyOnExitCodesOpIn && slices.Contains(codes.Values, 0),
				at.Child("onExitCodes", "values"), 0, "must not be 0 for the In operator")
			isKnown := codes.ContainerName == nil
			for container := range containersOf(&job.Template.Spec, at) {
				isKnown = isKnown || container.Name == *codes.ContainerName
			}
			c.refuseIf(!isKnown, at.Child("onExitCodes", "containerName"), codes.ContainerName, "must be one of the pod's containers")
		}
	}
}

func (c *checker) cronJob(job *batchv1.CronJobSpec) {
	c.text(job.Schedule, spec.Child("schedule"), func(schedule string) []string {
		// The parser panics on some schedules with a time zone, so those never reach it.
		if strings.Contains(schedule, "TZ") {
			return []string{"cannot use TZ or CRON_TZ in schedule, use timeZone field instead"}
		}
		_, err := cron.ParseStandard(schedule)
		return faultIf(err != nil, fmt.Sprint(err))
	})
	if zone := job.TimeZone; zone != nil {
		_, err := time.LoadLocation(*zone)
		c.refuseIf(err != nil || *zone == "" || *zone == "Local", spec.Child("timeZone"), *zone, "unknown time zone")
	}
	template := job.JobTemplate.Spec
	c.refuseIf(template.Selector != nil || ptr.Deref(template.ManualSelector, false),
		spec.Child("jobTemplate", "spec", "selector"), template.Selector, "`selector` will be auto-generated")
}
