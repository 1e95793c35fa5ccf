package rules

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	nodev1 "k8s.io/api/node/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// CheckChange refuses a change of what is immutable.
func CheckChange(object, stored runtime.Object) field.ErrorList {
	c := &checker{}
	switch old := stored.(type) {
	case *corev1.ConfigMap:
		if o := object.(*corev1.ConfigMap); ptr.Deref(old.Immutable, false) {
			c.frozen("immutable", same(o.Immutable, old.Immutable))
			c.frozen("data", same(o.Data, old.Data))
			c.frozen("binaryData", same(o.BinaryData, old.BinaryData))
		}
	case *corev1.Secret:
		o := object.(*corev1.Secret)
		c.immutable(o.Type, old.Type, field.NewPath("type"))
		if ptr.Deref(old.Immutable, false) {
			c.frozen("immutable", same(o.Immutable, old.Immutable))
			c.frozen("data", same(o.Data, old.Data))
		}
	case *corev1.Pod:
		c.podChange(&object.(*corev1.Pod).Spec, &old.Spec)
	case *corev1.Node:
		if old.Spec.ProviderID != "" {
			c.immutable(object.(*corev1.Node).Spec.ProviderID, old.Spec.ProviderID, spec.Child("providerID"))
		}
	case *corev1.Service:
		c.serviceChange(&object.(*corev1.Service).Spec, &old.Spec)
	case *corev1.PersistentVolumeClaim:
		c.claimChange(object.(*corev1.PersistentVolumeClaim), old)
	case *eventsv1.Event:
		c.eventChange(object.(*eventsv1.Event), old)
	case *appsv1.Deployment:
		c.immutable(object.(*appsv1.Deployment).Spec.Selector, old.Spec.Selector, spec.Child("selector"))
	case *appsv1.ReplicaSet:
		c.immutable(object.(*appsv1.ReplicaSet).Spec.Selector, old.Spec.Selector, spec.Child("selector"))
	case *appsv1.DaemonSet:
		c.immutable(object.(*appsv1.DaemonSet).Spec.Selector, old.Spec.Selector, spec.Child("selector"))
	case *appsv1.StatefulSet:
		o := object.(*appsv1.StatefulSet).Spec
		c.immutable(o.Selector, old.Spec.Selector, spec.Child("selector"))
		c.immutable(o.ServiceName, old.Spec.ServiceName, spec.Child("serviceName"))
		c.immutable(o.PodManagementPolicy, old.Spec.PodManagementPolicy, spec.Child("podManagementPolicy"))
		c.immutable(o.VolumeClaimTemplates, old.Spec.VolumeClaimTemplates, spec.Child("volumeClaimTemplates"))
	case *batchv1.Job:
		c.jobChange(&object.(*batchv1.Job).Spec, old)
	case *rbacv1.RoleBinding:
		c.immutable(object.(*rbacv1.RoleBinding).RoleRef, old.RoleRef, field.NewPath("roleRef"))
	case *rbacv1.ClusterRoleBinding:
		c.immutable(object.(*rbacv1.ClusterRoleBinding).RoleRef, old.RoleRef, field.NewPath("roleRef"))
	case *schedulingv1.PriorityClass:
		o := object.(*schedulingv1.PriorityClass)
		c.immutable(o.Value, old.Value, field.NewPath("value"))
		c.immutable(o.PreemptionPolicy, old.PreemptionPolicy, field.NewPath("preemptionPolicy"))
	case *nodev1.RuntimeClass:
		c.immutable(object.(*nodev1.RuntimeClass).Handler, old.Handler, field.NewPath("handler"))
	case *storagev1.StorageClass:
		o := object.(*storagev1.StorageClass)
		c.immutable(o.Provisioner, old.Provisioner, field.NewPath("provisioner"))
		c.immutable(o.Parameters, old.Parameters, field.NewPath("parameters"))
		c.immutable(o.ReclaimPolicy, old.ReclaimPolicy, field.NewPath("reclaimPolicy"))
		c.immutable(o.VolumeBindingMode, old.VolumeBindingMode, field.NewPath("volumeBindingMode"))
	}
	return c.errs
}

func (c *checker) podChange(pod, old *corev1.PodSpec) {
	fixed := func(pod *corev1.PodSpec) *corev1.PodSpec {
		pod = pod.DeepCopy()
		pod.ActiveDeadlineSeconds, pod.Tolerations, pod.SchedulingGates = nil, nil, nil
		if len(old.SchedulingGates) > 0 {
			pod.NodeSelector, pod.Affinity = nil, nil
		}
		for container := range containersOf(pod, spec) {
			container.Image = ""
		}
		return pod
	}
	c.forbidIf(!same(fixed(pod), fixed(old)), spec,
		"pod updates may not change fields other than images, activeDeadlineSeconds, tolerations (only additions) and scheduling gates (only removals)")
	c.refuseIf(ptr.Deref(pod.ActiveDeadlineSeconds, unbounded) > ptr.Deref(old.ActiveDeadlineSeconds, unbounded),
		spec.Child("activeDeadlineSeconds"), pod.ActiveDeadlineSeconds, "must be less than or equal to previous value")
	for _, toleration := range old.Tolerations {
		isKept := slices.ContainsFunc(pod.Tolerations, func(other corev1.Toleration) bool { return other.MatchToleration(&toleration) })
		c.forbidIf(!isKept, spec.Child("tolerations"), "existing toleration can not be modified except its tolerationSeconds")
	}
	for i, gate := range pod.SchedulingGates {
		c.forbidIf(!slices.Contains(old.SchedulingGates, gate), spec.Child("schedulingGates").Index(i).Child("name"), "only deletion is allowed")
	}
}

func (c *checker) serviceChange(s, old *corev1.ServiceSpec) {
	c.refuseIf(old.ClusterIP != "" && s.ClusterIP != "" && s.ClusterIP != old.ClusterIP, spec.Child("clusterIPs").Index(0), s.ClusterIPs, "may not change once set")
	if s.Type == corev1.ServiceTypeLoadBalancer && old.Type == s.Type {
		c.refuseIf(!same(s.LoadBalancerClass, old.LoadBalancerClass), spec.Child("loadBalancerClass"), s.LoadBalancerClass, "may not change once set")
	}
	if HasHealthCheck(s) && HasHealthCheck(old) {
		c.forbidIf(s.HealthCheckNodePort != old.HealthCheckNodePort, spec.Child("healthCheckNodePort"), "field is immutable")
	}
}

func (c *checker) jobChange(job *batchv1.JobSpec, stored *batchv1.Job) {
	old := &stored.Spec
	// An Indexed Job can be resized, if it runs all of its pods at once.
	if ptr.Deref(job.CompletionMode, "") != batchv1.IndexedCompletion || !same(job.Completions, job.Parallelism) {
		c.immutable(job.Completions, old.Completions, spec.Child("completions"))
	}
	c.immutable(job.Selector, old.Selector, spec.Child("selector"))
	c.immutable(job.CompletionMode, old.CompletionMode, spec.Child("completionMode"))
	c.immutable(job.PodFailurePolicy, old.PodFailurePolicy, spec.Child("podFailurePolicy"))
	c.immutable(job.BackoffLimitPerIndex, old.BackoffLimitPerIndex, spec.Child("backoffLimitPerIndex"))
	c.immutable(job.SuccessPolicy, old.SuccessPolicy, spec.Child("successPolicy"))
	c.immutable(job.ManagedBy, old.ManagedBy, spec.Child("managedBy"))

	fixed := old.Template.DeepCopy()
	if ptr.Deref(old.Suspend, false) && stored.Status.Active == 0 {
		// A queue may say where a suspended Job is to run, and with how much.
		asked := job.Template
		fixed.Labels, fixed.Annotations = asked.Labels, asked.Annotations
		fixed.Spec.NodeSelector, fixed.Spec.Affinity = asked.Spec.NodeSelector, asked.Spec.Affinity
		fixed.Spec.Tolerations, fixed.Spec.SchedulingGates = asked.Spec.Tolerations, asked.Spec.SchedulingGates
		for i := range min(len(fixed.Spec.Containers), len(asked.Spec.Containers)) {
			fixed.Spec.Containers[i].Resources = asked.Spec.Containers[i].Resources
		}
	}
	c.refuseIf(!same(fixed, &job.Template), spec.Child("template"), field.OmitValueType{}, apivalidation.FieldImmutableErrorMsg)
}
