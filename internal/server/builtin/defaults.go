package builtin

import (
	"cmp"
	"maps"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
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
	addDefault(scheme, &networkingv1.NetworkPolicy{}, defaultNetworkPolicy)
	addDefault(scheme, &admissionregistrationv1.MutatingWebhookConfiguration{}, defaultMutatingWebhooks)
	addDefault(scheme, &admissionregistrationv1.ValidatingWebhookConfiguration{}, defaultValidatingWebhooks)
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
	addDefault(scheme, &autoscalingv1.HorizontalPodAutoscaler{}, func(a *autoscalingv1.HorizontalPodAutoscaler) {
		orNew(&a.Spec.MinReplicas, 1)
		if a.Annotations[annotationV2Fields] == "" {
			orNew(&a.Spec.TargetCPUUtilizationPercentage, defaultUtilization)
		}
	})
	addDefault(scheme, &autoscalingv2.HorizontalPodAutoscaler{}, defaultAutoscaler)
}

const defaultUtilization int32 = 80

func defaultAutoscaler(autoscaler *autoscalingv2.HorizontalPodAutoscaler) {
	s := &autoscaler.Spec
	orNew(&s.MinReplicas, 1)
	if len(s.Metrics) == 0 {
		s.Metrics = []autoscalingv2.MetricSpec{cpuMetric(defaultUtilization)}
	}
	if s.Behavior == nil {
		return
	}
	doubling := autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PercentScalingPolicy, Value: 100, PeriodSeconds: 15}
	defaultRules := func(rules **autoscalingv2.HPAScalingRules, policies ...autoscalingv2.HPAScalingPolicy) {
		orNew(rules, autoscalingv2.HPAScalingRules{})
		orNew(&(*rules).SelectPolicy, autoscalingv2.MaxChangePolicySelect)
		if (*rules).Policies == nil {
			(*rules).Policies = policies
		}
	}
	defaultRules(&s.Behavior.ScaleUp, autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PodsScalingPolicy, Value: 4, PeriodSeconds: 15}, doubling)
	defaultRules(&s.Behavior.ScaleDown, doubling)
	orNew(&s.Behavior.ScaleUp.StabilizationWindowSeconds, 0)
}

// defaultLimitRange gives containers the most as their limit, and that limit or else the least as their request.
func defaultLimitRange(limitRange *corev1.LimitRange) {
	filled := func(list corev1.ResourceList, defaults ...corev1.ResourceList) corev1.ResourceList {
		result := corev1.ResourceList{}
		for _, each := range append(defaults, list) {
			maps.Copy(result, each)
		}
		return result
	}
	for i := range limitRange.Spec.Limits {
		if item := &limitRange.Spec.Limits[i]; item.Type == corev1.LimitTypeContainer {
			item.Default = filled(item.Default, item.Max)
			item.DefaultRequest = filled(item.DefaultRequest, item.Min, item.Default)
		}
	}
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
	addDefault(scheme, &corev1.PersistentVolumeClaim{}, defaultClaim)
	addDefault(scheme, &corev1.PersistentVolume{}, func(v *corev1.PersistentVolume) {
		orNew(&v.Spec.VolumeMode, corev1.PersistentVolumeFilesystem)
		or(&v.Spec.PersistentVolumeReclaimPolicy, corev1.PersistentVolumeReclaimRetain)
	})
	addDefault(scheme, &corev1.Service{}, defaultService)
	addDefault(scheme, &corev1.LimitRange{}, defaultLimitRange)
}

func defaultClaim(claim *corev1.PersistentVolumeClaim) {
	defaultClaimSpec(&claim.Spec)
	or(&claim.Status.Phase, corev1.ClaimPending)
}

func defaultClaimSpec(claim *corev1.PersistentVolumeClaimSpec) {
	orNew(&claim.VolumeMode, corev1.PersistentVolumeFilesystem)
	roundUp(claim.Resources.Limits, claim.Resources.Requests)
}

// roundUp leaves no amount that is finer than a thousandth.
func roundUp(lists ...corev1.ResourceList) {
	for _, list := range lists {
		for name, amount := range list {
			amount.RoundUp(resource.Milli)
			list[name] = amount
		}
	}
}

func defaultNetworkPolicy(policy *networkingv1.NetworkPolicy) {
	s := &policy.Spec
	if len(s.PolicyTypes) == 0 {
		s.PolicyTypes = []networkingv1.PolicyType{networkingv1.PolicyTypeIngress}
		if len(s.Egress) > 0 {
			s.PolicyTypes = append(s.PolicyTypes, networkingv1.PolicyTypeEgress)
		}
	}
	defaultPorts := func(ports []networkingv1.NetworkPolicyPort) {
		for i := range ports {
			orNew(&ports[i].Protocol, corev1.ProtocolTCP)
		}
	}
	for _, rule := range s.Ingress {
		defaultPorts(rule.Ports)
	}
	for _, rule := range s.Egress {
		defaultPorts(rule.Ports)
	}
}

func defaultMutatingWebhooks(configuration *admissionregistrationv1.MutatingWebhookConfiguration) {
	for i := range configuration.Webhooks {
		hook := &configuration.Webhooks[i]
		orNew(&hook.FailurePolicy, admissionregistrationv1.Fail)
		orNew(&hook.MatchPolicy, admissionregistrationv1.Equivalent)
		orNew(&hook.NamespaceSelector, metav1.LabelSelector{})
		orNew(&hook.ObjectSelector, metav1.LabelSelector{})
		orNew(&hook.TimeoutSeconds, 10)
		orNew(&hook.ReinvocationPolicy, admissionregistrationv1.NeverReinvocationPolicy)
		defaultWebhookTarget(hook.ClientConfig.Service, hook.Rules)
	}
}

func defaultValidatingWebhooks(configuration *admissionregistrationv1.ValidatingWebhookConfiguration) {
	for i := range configuration.Webhooks {
		hook := &configuration.Webhooks[i]
		orNew(&hook.FailurePolicy, admissionregistrationv1.Fail)
		orNew(&hook.MatchPolicy, admissionregistrationv1.Equivalent)
		orNew(&hook.NamespaceSelector, metav1.LabelSelector{})
		orNew(&hook.ObjectSelector, metav1.LabelSelector{})
		orNew(&hook.TimeoutSeconds, 10)
		defaultWebhookTarget(hook.ClientConfig.Service, hook.Rules)
	}
}

func defaultWebhookTarget(service *admissionregistrationv1.ServiceReference, rules []admissionregistrationv1.RuleWithOperations) {
	if service != nil {
		orNew(&service.Port, 443)
	}
	for i := range rules {
		orNew(&rules[i].Scope, admissionregistrationv1.AllScopes)
	}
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
