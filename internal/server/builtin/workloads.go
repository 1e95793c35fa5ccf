package builtin

import (
	"maps"
	"math"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/ironpool-dev/ironpool/internal/minor"
)

func addWorkloadDefaults(scheme *runtime.Scheme) {
	addDefault(scheme, &corev1.Pod{}, defaultPod)
	addDefault(scheme, &corev1.PodTemplate{}, func(t *corev1.PodTemplate) { defaultPodSpec(&t.Template.Spec) })
	addDefault(scheme, &corev1.ReplicationController{}, func(c *corev1.ReplicationController) {
		orNew(&c.Spec.Replicas, 1)
		if template := c.Spec.Template; template != nil {
			defaultPodSpec(&template.Spec)
			if len(c.Spec.Selector) == 0 {
				c.Spec.Selector = maps.Clone(template.Labels)
			}
		}
	})
	addDefault(scheme, &appsv1.ReplicaSet{}, func(s *appsv1.ReplicaSet) {
		orNew(&s.Spec.Replicas, 1)
		defaultPodSpec(&s.Spec.Template.Spec)
	})
	addDefault(scheme, &appsv1.Deployment{}, func(d *appsv1.Deployment) {
		orNew(&d.Spec.Replicas, 1)
		orNew(&d.Spec.RevisionHistoryLimit, 10)
		orNew(&d.Spec.ProgressDeadlineSeconds, 600)
		strategy := &d.Spec.Strategy
		if or(&strategy.Type, appsv1.RollingUpdateDeploymentStrategyType); strategy.Type == appsv1.RollingUpdateDeploymentStrategyType {
			orNew(&strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
			orNew(&strategy.RollingUpdate.MaxUnavailable, intstr.FromString("25%"))
			orNew(&strategy.RollingUpdate.MaxSurge, intstr.FromString("25%"))
		}
		defaultPodSpec(&d.Spec.Template.Spec)
	})
	addDefault(scheme, &appsv1.DaemonSet{}, func(d *appsv1.DaemonSet) {
		orNew(&d.Spec.RevisionHistoryLimit, 10)
		strategy := &d.Spec.UpdateStrategy
		if or(&strategy.Type, appsv1.RollingUpdateDaemonSetStrategyType); strategy.Type == appsv1.RollingUpdateDaemonSetStrategyType {
			orNew(&strategy.RollingUpdate, appsv1.RollingUpdateDaemonSet{})
			orNew(&strategy.RollingUpdate.MaxUnavailable, intstr.FromInt32(1))
			orNew(&strategy.RollingUpdate.MaxSurge, intstr.FromInt32(0))
		}
		defaultPodSpec(&d.Spec.Template.Spec)
	})
	addDefault(scheme, &appsv1.StatefulSet{}, defaultStatefulSet)
	addDefault(scheme, &batchv1.Job{}, defaultJob)
	addDefault(scheme, &batchv1.CronJob{}, func(j *batchv1.CronJob) {
		or(&j.Spec.ConcurrencyPolicy, batchv1.AllowConcurrent)
		orNew(&j.Spec.Suspend, false)
		orNew(&j.Spec.SuccessfulJobsHistoryLimit, 3)
		orNew(&j.Spec.FailedJobsHistoryLimit, 1)
		defaultJobSpec(&j.Spec.JobTemplate.Spec)
	})
}

func defaultStatefulSet(set *appsv1.StatefulSet) {
	s := &set.Spec
	orNew(&s.Replicas, 1)
	orNew(&s.RevisionHistoryLimit, 10)
	or(&s.PodManagementPolicy, appsv1.OrderedReadyPodManagement)

	strategy := &s.UpdateStrategy
	if strategy.Type == "" {
		strategy.Type = appsv1.RollingUpdateStatefulSetStrategyType
		orNew(&strategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
	}
	if rolling := strategy.RollingUpdate; rolling != nil && strategy.Type == appsv1.RollingUpdateStatefulSetStrategyType {
		orNew(&rolling.Partition, 0)
		orNew(&rolling.MaxUnavailable, intstr.FromInt32(1))
	}
	if strategy.RollingUpdate != nil && !minor.HasStatefulSetMaxUnavailable {
		strategy.RollingUpdate.MaxUnavailable = nil
	}

	orNew(&s.PersistentVolumeClaimRetentionPolicy, appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{})
	or(&s.PersistentVolumeClaimRetentionPolicy.WhenDeleted, appsv1.RetainPersistentVolumeClaimRetentionPolicyType)
	or(&s.PersistentVolumeClaimRetentionPolicy.WhenScaled, appsv1.RetainPersistentVolumeClaimRetentionPolicyType)
	for i := range s.VolumeClaimTemplates {
		s.VolumeClaimTemplates[i].TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "PersistentVolumeClaim"}
		defaultClaim(&s.VolumeClaimTemplates[i])
	}
	defaultPodSpec(&s.Template.Spec)
}

func defaultJob(job *batchv1.Job) {
	s := &job.Spec
	if s.Parallelism == nil {
		orNew(&s.Completions, 1)
	}
	orNew(&s.Parallelism, 1)
	if s.BackoffLimitPerIndex != nil {
		orNew(&s.BackoffLimit, math.MaxInt32)
	}
	orNew(&s.BackoffLimit, 6)
	if s.PodFailurePolicy != nil {
		orNew(&s.PodReplacementPolicy, batchv1.Failed)
	}
	orNew(&s.PodReplacementPolicy, batchv1.TerminatingOrFailed)
	orNew(&s.CompletionMode, batchv1.NonIndexedCompletion)
	orNew(&s.Suspend, false)
	orNew(&s.ManualSelector, false)
	if len(job.Labels) == 0 {
		// As on the server they share one map, so the labels that a new Job's template gets are the Job's too.
		job.Labels = s.Template.Labels
	}
	defaultJobSpec(s)
}

// defaultJobSpec has what a CronJob's template gets too.
func defaultJobSpec(s *batchv1.JobSpec) {
	if s.PodFailurePolicy != nil {
		for _, rule := range s.PodFailurePolicy.Rules {
			for i := range rule.OnPodConditions {
				or(&rule.OnPodConditions[i].Status, corev1.ConditionTrue)
			}
		}
	}
	defaultPodSpec(&s.Template.Spec)
}
