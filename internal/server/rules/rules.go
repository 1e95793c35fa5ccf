// Package rules refuses what a server refuses of the built-in kinds that operators make.
//
// Kubernetes' own validation cannot be imported. So enums and required fields are generated from the markers
// of k8s.io/api, the formats of single fields are in tables, and the rules that relate fields are short functions.
// A test mutates each field of a rich object of each kind, and compares the answers with a real server's.
package rules

import (
	"reflect"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// Check returns what is wrong with an object, beside its status and the metadata that every kind has.
func Check(object runtime.Object) field.ErrorList {
	c := &checker{errs: checkFinalizers(object.(metav1.Object))}
	switch o := object.(type) {
	case *corev1.ConfigMap:
		c.add(checkConfigMap(o)...)
	case *corev1.Secret:
		c.add(checkSecret(o)...)
	case *corev1.Node:
		c.add(checkTaints(o.Spec.Taints, spec.Child("taints"))...)
	case *corev1.Pod, *corev1.PodTemplate, *corev1.Service, *corev1.PersistentVolumeClaim,
		*appsv1.Deployment, *appsv1.ReplicaSet, *appsv1.DaemonSet, *batchv1.Job, *batchv1.CronJob,
		*policyv1.PodDisruptionBudget, *networkingv1.Ingress, *networkingv1.NetworkPolicy, *storagev1.StorageClass,
		*rbacv1.Role, *rbacv1.ClusterRole, *rbacv1.RoleBinding, *rbacv1.ClusterRoleBinding,
		*admissionregistrationv1.MutatingWebhookConfiguration, *admissionregistrationv1.ValidatingWebhookConfiguration,
		*admissionregistrationv1.ValidatingAdmissionPolicy, *admissionregistrationv1.ValidatingAdmissionPolicyBinding,
		*autoscalingv1.HorizontalPodAutoscaler, *autoscalingv2.HorizontalPodAutoscaler,
		*corev1.LimitRange, *schedulingv1.PriorityClass, *nodev1.RuntimeClass:
		c.walk(reflect.ValueOf(object), nil)
	case *appsv1.StatefulSet:
		c.walk(reflect.ValueOf(asItsPodsWillBe(o)), nil)
	case *corev1.Event:
		c.coreEvent(o)
	}
	return c.errs
}

// CheckNew returns what is wrong with an object only when it is created.
func CheckNew(object runtime.Object) field.ErrorList {
	c := &checker{}
	switch o := object.(type) {
	case *corev1.Pod:
		c.forbidIf(len(o.Spec.EphemeralContainers) > 0, spec.Child("ephemeralContainers"), "cannot be set on create; use the ephemeralcontainers subresource instead")
		c.forbidIf(o.Spec.NodeName != "" && len(o.Spec.SchedulingGates) > 0, spec.Child("nodeName"), "cannot be set until all schedulingGates have been cleared")
	case *appsv1.StatefulSet:
		c.text(o.Spec.ServiceName, spec.Child("serviceName"), dnsLabel)
		for i := range o.Spec.VolumeClaimTemplates {
			c.walk(reflect.ValueOf(&o.Spec.VolumeClaimTemplates[i].Spec), spec.Child("volumeClaimTemplates").Index(i).Child("spec"))
		}
	case *batchv1.Job:
		uid := o.Spec.Template.Labels[batchv1.ControllerUidLabel]
		c.refuseIf(!ptr.Deref(o.Spec.ManualSelector, false) && uid != string(o.UID),
			spec.Child("template", "metadata", "labels").Key(batchv1.ControllerUidLabel), uid, "must be the Job's own UID")
	case *batchv1.CronJob:
		// A Job's name adds 11 characters to it.
		c.refuseIf(len(o.Name) > 52, field.NewPath("metadata", "name"), o.Name, "must be no more than 52 characters")
	case *networkingv1.Ingress:
		class, isAnnotated := o.Annotations["kubernetes.io/ingress.class"]
		c.refuseIf(isAnnotated && class != ptr.Deref(o.Spec.IngressClassName, class),
			field.NewPath("annotations", "kubernetes.io/ingress.class"), class, "must match `ingressClassName` when both are specified")
	case *eventsv1.Event:
		c.newEvent(o)
	case *certificatesv1.CertificateSigningRequest:
		c.certificateRequest(&o.Spec)
	case *corev1.Binding:
		c.requireIf(o.Target.Name == "", field.NewPath("target", "name"), "")
		c.oneOf(o.Target.Kind, field.NewPath("target", "kind"), "Node", "")
	case *authenticationv1.TokenRequest:
		seconds := *o.Spec.ExpirationSeconds
		c.refuseIf(seconds < 600, spec.Child("expirationSeconds"), seconds, "may not specify a duration less than 10 minutes")
		c.refuseIf(seconds > 1<<32, spec.Child("expirationSeconds"), seconds, "may not specify a duration larger than 2^32 seconds")
	}
	return c.errs
}

var (
	spec   = field.NewPath("spec")
	status = field.NewPath("status")
)

// relate applies the rules of one struct that no table can hold.
func (c *checker) relate(value any, at *field.Path) {
	switch v := value.(type) {
	case *metav1.LabelSelector:
		c.add(metavalidation.ValidateLabelSelector(v, metavalidation.LabelSelectorValidationOptions{}, at)...)
	case *corev1.Pod:
		c.pod(v)
	case *corev1.PodTemplateSpec:
		c.template(v, at)
	case *corev1.PodSpec:
		c.podSpec(v, at)
	case *corev1.Container:
		c.container(v, at)
	case *corev1.ResourceRequirements:
		c.resources(v, at)
	case *corev1.SecurityContext:
		c.securityContext(v, at)
	case *corev1.SeccompProfile:
		c.pairs(v.LocalhostProfile != nil, v.Type == corev1.SeccompProfileTypeLocalhost, at.Child("localhostProfile"), "type is Localhost")
	case *corev1.AppArmorProfile:
		c.pairs(v.LocalhostProfile != nil, v.Type == corev1.AppArmorProfileTypeLocalhost, at.Child("localhostProfile"), "type is Localhost")
	case *corev1.Toleration:
		c.toleration(v, at)
	case *corev1.NodeSelectorTerm:
		c.nodeSelectorTerm(v, at)
	case *corev1.Service:
		c.service(v)
	case *corev1.PersistentVolumeClaimSpec:
		c.claim(v, at)
	case *appsv1.DeploymentSpec:
		c.deployment(v)
	case *appsv1.ReplicaSetSpec:
		c.longRunning(v.Selector, &v.Template)
	case *appsv1.StatefulSetSpec:
		c.statefulSet(v)
	case *appsv1.DaemonSetSpec:
		c.daemonSet(v)
	case *batchv1.Job:
		c.job(v)
	case *batchv1.JobSpec:
		c.jobSpec(v, at)
	case *batchv1.CronJobSpec:
		c.cronJob(v)
	case *policyv1.PodDisruptionBudgetSpec:
		c.refuseIf(v.MinAvailable != nil && v.MaxUnavailable != nil, at, "", "minAvailable and maxUnavailable cannot be both set")
	case *networkingv1.IngressSpec:
		c.ingress(v)
	case *networkingv1.HTTPIngressPath:
		c.ingressPath(v, at)
	case *networkingv1.ServiceBackendPort:
		c.refuseIf(v.Name != "" && v.Number != 0, at, "", "cannot set both port name & port number")
	case *networkingv1.IngressServiceBackend:
		c.requireIf(v.Port == networkingv1.ServiceBackendPort{}, at, "port name or number is required")
	case *networkingv1.NetworkPolicyPeer:
		c.peer(v, at)
	case *networkingv1.NetworkPolicyPort:
		c.refuseIf(v.EndPort != nil && (v.Port == nil || v.Port.Type == intstr.String || *v.EndPort < v.Port.IntVal),
			at.Child("endPort"), v.EndPort, "must be greater than or equal to a numeric `port`")
	case *networkingv1.NetworkPolicySpec:
		c.refuseIf(len(v.PolicyTypes) > 2, at.Child("policyTypes"), v.PolicyTypes, "may not specify more than two policyTypes")
	case *corev1.TypedLocalObjectReference:
		c.text(ptr.Deref(v.APIGroup, ""), at.Child("apiGroup"), validation.IsDNS1123Subdomain)
	case *corev1.TopologySelectorLabelRequirement:
		c.refuseIf(len(sets.New(v.Values...)) < len(v.Values), at.Child("values"), v.Values, "may not have duplicates")
	case *rbacv1.Role:
		c.policyRules(v.Rules, true)
	case *rbacv1.ClusterRole:
		c.policyRules(v.Rules, false)
	case *rbacv1.RoleBinding:
		c.binding(v.RoleRef, v.Subjects, true)
	case *rbacv1.ClusterRoleBinding:
		c.binding(v.RoleRef, v.Subjects, false)
	default:
		c.relateAdmission(value, at)
		c.relateAutoscaling(value, at)
		c.relateClasses(value, at)
	}
}
