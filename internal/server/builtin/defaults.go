package builtin

import (
	"cmp"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// or sets a field that is unset.
func or[T comparable](field *T, value T) { *field = cmp.Or(*field, value) }

// orNew sets an optional field that is unset.
func orNew[T any](field **T, value T) {
	if *field == nil {
		*field = &value
	}
}

func addDefault[T runtime.Object](scheme *runtime.Scheme, example T, set func(T)) {
	scheme.AddTypeDefaultingFunc(example, func(object any) { set(object.(T)) })
}

func addDefaults(scheme *runtime.Scheme) {
	addCoreDefaults(scheme)
	addWorkloadDefaults(scheme)
	addDefault(scheme, &rbacv1.RoleBinding{}, func(b *rbacv1.RoleBinding) { defaultBinding(&b.RoleRef, b.Subjects) })
	addDefault(scheme, &rbacv1.ClusterRoleBinding{}, func(b *rbacv1.ClusterRoleBinding) { defaultBinding(&b.RoleRef, b.Subjects) })
	addDefault(scheme, &admissionregistrationv1.ValidatingAdmissionPolicy{}, func(p *admissionregistrationv1.ValidatingAdmissionPolicy) {
		orNew(&p.Spec.FailurePolicy, admissionregistrationv1.Fail)
		defaultMatching(p.Spec.MatchConstraints)
	})
	addDefault(
		scheme,
		&admissionregistrationv1.ValidatingAdmissionPolicyBinding{},
		func(b *admissionregistrationv1.ValidatingAdmissionPolicyBinding) {
			defaultMatching(b.Spec.MatchResources)
		},
	)
	addDefault(scheme, &storagev1.StorageClass{}, func(c *storagev1.StorageClass) {
		orNew(&c.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete)
		orNew(&c.VolumeBindingMode, storagev1.VolumeBindingImmediate)
	})
	addDefault(
		scheme,
		&schedulingv1.PriorityClass{},
		func(c *schedulingv1.PriorityClass) { orNew(&c.PreemptionPolicy, corev1.PreemptLowerPriority) },
	)
	addDefault(
		scheme,
		&autoscalingv1.HorizontalPodAutoscaler{},
		func(a *autoscalingv1.HorizontalPodAutoscaler) { orNew(&a.Spec.MinReplicas, 1) },
	)
	addDefault(
		scheme,
		&autoscalingv2.HorizontalPodAutoscaler{},
		func(a *autoscalingv2.HorizontalPodAutoscaler) { orNew(&a.Spec.MinReplicas, 1) },
	)
}

func addCoreDefaults(scheme *runtime.Scheme) {
	addDefault(scheme, &corev1.Secret{}, func(s *corev1.Secret) { or(&s.Type, corev1.SecretTypeOpaque) })
	addDefault(scheme, &corev1.Namespace{}, func(n *corev1.Namespace) {
		or(&n.Status.Phase, corev1.NamespaceActive)
		if n.Name != "" {
			metav1.SetMetaDataLabel(&n.ObjectMeta, corev1.LabelMetadataName, n.Name)
		}
	})
	addDefault(scheme, &corev1.Node{}, func(n *corev1.Node) {
		if n.Status.Allocatable == nil {
			n.Status.Allocatable = n.Status.Capacity.DeepCopy()
		}
	})
	addDefault(
		scheme,
		&corev1.PersistentVolumeClaim{},
		func(c *corev1.PersistentVolumeClaim) { orNew(&c.Spec.VolumeMode, corev1.PersistentVolumeFilesystem) },
	)
	addDefault(scheme, &corev1.PersistentVolume{}, func(v *corev1.PersistentVolume) {
		orNew(&v.Spec.VolumeMode, corev1.PersistentVolumeFilesystem)
		or(&v.Spec.PersistentVolumeReclaimPolicy, corev1.PersistentVolumeReclaimRetain)
	})
	addDefault(scheme, &corev1.Service{}, func(s *corev1.Service) {
		or(&s.Spec.Type, corev1.ServiceTypeClusterIP)
		or(&s.Spec.SessionAffinity, corev1.ServiceAffinityNone)
		if s.Spec.Type != corev1.ServiceTypeExternalName {
			orNew(&s.Spec.InternalTrafficPolicy, corev1.ServiceInternalTrafficPolicyCluster)
		}
		for i := range s.Spec.Ports {
			port := &s.Spec.Ports[i]
			or(&port.Protocol, corev1.ProtocolTCP)
			or(&port.TargetPort, intstr.FromInt32(port.Port))
		}
	})
}

func defaultBinding(role *rbacv1.RoleRef, subjects []rbacv1.Subject) {
	or(&role.APIGroup, rbacv1.GroupName)
	for i := range subjects {
		if subjects[i].Kind != rbacv1.ServiceAccountKind {
			or(&subjects[i].APIGroup, rbacv1.GroupName)
		}
	}
}

func defaultMatching(match *admissionregistrationv1.MatchResources) {
	if match == nil {
		return
	}
	orNew(&match.MatchPolicy, admissionregistrationv1.Equivalent)
	orNew(&match.NamespaceSelector, metav1.LabelSelector{})
	orNew(&match.ObjectSelector, metav1.LabelSelector{})
	for _, rules := range [][]admissionregistrationv1.NamedRuleWithOperations{match.ResourceRules, match.ExcludeResourceRules} {
		for i := range rules {
			orNew(&rules[i].Scope, admissionregistrationv1.AllScopes)
		}
	}
}
