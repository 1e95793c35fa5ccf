package builtin

import (
	"maps"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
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
	addDefault(scheme, &appsv1.StatefulSet{}, func(s *appsv1.StatefulSet) {
		orNew(&s.Spec.Replicas, 1)
		orNew(&s.Spec.RevisionHistoryLimit, 10)
		or(&s.Spec.PodManagementPolicy, appsv1.OrderedReadyPodManagement)
		if strategy := &s.Spec.UpdateStrategy; strategy.Type == "" {
			strategy.Type = appsv1.RollingUpdateStatefulSetStrategyType
			orNew(&strategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
			orNew(&strategy.RollingUpdate.Partition, 0)
		}
		defaultPodSpec(&s.Spec.Template.Spec)
	})
	addDefault(scheme, &batchv1.Job{}, func(j *batchv1.Job) {
		if j.Spec.Parallelism == nil {
			orNew(&j.Spec.Completions, 1)
		}
		orNew(&j.Spec.Parallelism, 1)
		orNew(&j.Spec.BackoffLimit, 6)
		orNew(&j.Spec.CompletionMode, batchv1.NonIndexedCompletion)
		orNew(&j.Spec.Suspend, false)
		defaultPodSpec(&j.Spec.Template.Spec)
	})
	addDefault(scheme, &batchv1.CronJob{}, func(j *batchv1.CronJob) {
		or(&j.Spec.ConcurrencyPolicy, batchv1.AllowConcurrent)
		orNew(&j.Spec.Suspend, false)
		orNew(&j.Spec.SuccessfulJobsHistoryLimit, 3)
		orNew(&j.Spec.FailedJobsHistoryLimit, 1)
		defaultPodSpec(&j.Spec.JobTemplate.Spec.Template.Spec)
	})
}

func defaultPod(pod *corev1.Pod) {
	defaultPodSpec(&pod.Spec)
	orNew(&pod.Spec.EnableServiceLinks, corev1.DefaultEnableServiceLinks)
	eachContainer(&pod.Spec, func(container *corev1.Container) {
		resources := &container.Resources
		for name, limit := range resources.Limits {
			if resources.Requests == nil {
				resources.Requests = corev1.ResourceList{}
			}
			if _, requested := resources.Requests[name]; !requested {
				resources.Requests[name] = limit.DeepCopy()
			}
		}
	})
}

func eachContainer(spec *corev1.PodSpec, visit func(*corev1.Container)) {
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			visit(&containers[i])
		}
	}
}

func defaultPodSpec(spec *corev1.PodSpec) {
	or(&spec.RestartPolicy, corev1.RestartPolicyAlways)
	or(&spec.DNSPolicy, corev1.DNSClusterFirst)
	or(&spec.SchedulerName, corev1.DefaultSchedulerName)
	orNew(&spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	orNew(&spec.SecurityContext, corev1.PodSecurityContext{})
	eachContainer(spec, defaultContainer)
	for _, volume := range spec.Volumes {
		if volume.ConfigMap != nil {
			orNew(&volume.ConfigMap.DefaultMode, corev1.ConfigMapVolumeSourceDefaultMode)
		}
		if volume.Secret != nil {
			orNew(&volume.Secret.DefaultMode, corev1.SecretVolumeSourceDefaultMode)
		}
	}
}

func defaultContainer(container *corev1.Container) {
	or(&container.TerminationMessagePath, corev1.TerminationMessagePathDefault)
	or(&container.TerminationMessagePolicy, corev1.TerminationMessageReadFile)
	name, _, hasDigest := strings.Cut(container.Image, "@")
	_, tag, _ := strings.Cut(name[strings.LastIndex(name, "/")+1:], ":")
	if tag == "latest" || (tag == "" && !hasDigest && name != "") {
		or(&container.ImagePullPolicy, corev1.PullAlways)
	}
	or(&container.ImagePullPolicy, corev1.PullIfNotPresent)
	for i := range container.Ports {
		or(&container.Ports[i].Protocol, corev1.ProtocolTCP)
	}
	for _, variable := range container.Env {
		if variable.ValueFrom != nil && variable.ValueFrom.FieldRef != nil {
			or(&variable.ValueFrom.FieldRef.APIVersion, "v1")
		}
	}
	for _, probe := range []*corev1.Probe{container.LivenessProbe, container.ReadinessProbe, container.StartupProbe} {
		if probe == nil {
			continue
		}
		or(&probe.TimeoutSeconds, 1)
		or(&probe.PeriodSeconds, 10)
		or(&probe.SuccessThreshold, 1)
		or(&probe.FailureThreshold, 3)
		if probe.HTTPGet != nil {
			or(&probe.HTTPGet.Path, "/")
			or(&probe.HTTPGet.Scheme, corev1.URISchemeHTTP)
		}
	}
}
