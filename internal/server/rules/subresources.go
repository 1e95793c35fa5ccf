package rules

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// CheckSubresource returns what is wrong with a write through a subresource other than status and scale.
func CheckSubresource(subresource string, object, stored runtime.Object) field.ErrorList {
	c := &checker{}
	switch subresource {
	case "resize":
		c.resize(object.(*corev1.Pod), stored.(*corev1.Pod))
	case "ephemeralcontainers":
		c.ephemeralContainers(&object.(*corev1.Pod).Spec, &stored.(*corev1.Pod).Spec)
	case "approval":
		c.certificateStatus(&object.(*certificatesv1.CertificateSigningRequest).Status, &stored.(*certificatesv1.CertificateSigningRequest).Status, true)
	case "finalize":
		for i, name := range object.(*corev1.Namespace).Spec.Finalizers {
			c.refuseIf(name != corev1.FinalizerKubernetes && !strings.Contains(string(name), "/"),
				spec.Child("finalizers").Index(i), name, "name is neither a standard finalizer name nor is it fully qualified")
		}
	}
	return c.errs
}

// QOSClass returns the class that a pod's resources give it.
func QOSClass(pod *corev1.Pod) corev1.PodQOSClass {
	asksForAny, guaranteed := false, true
	for container := range containersOf(&pod.Spec, spec) {
		for _, name := range resizable {
			asked, limit := container.Resources.Requests[name], container.Resources.Limits[name]
			asksForAny = asksForAny || !asked.IsZero() || !limit.IsZero()
			guaranteed = guaranteed && !limit.IsZero() && asked.Equal(limit)
		}
	}
	switch {
	case !asksForAny:
		return corev1.PodQOSBestEffort
	case guaranteed:
		return corev1.PodQOSGuaranteed
	}
	return corev1.PodQOSBurstable
}

var resizable = []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory}

func (c *checker) resize(pod, old *corev1.Pod) {
	c.walk(reflect.ValueOf(pod), nil)
	c.refuseIf(QOSClass(pod) != QOSClass(old), spec, QOSClass(pod), "Pod QOS Class may not change as a result of resizing")
	before := slices.Concat(old.Spec.Containers, old.Spec.InitContainers)
	isSame := slices.EqualFunc(slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers), before, func(a, b corev1.Container) bool { return a.Name == b.Name })
	if c.forbidIf(!isSame, spec, "containers may not be added, removed, renamed or reordered on resize"); !isSame {
		return
	}
	for container, at := range containersOf(&pod.Spec, spec) {
		c.resized(container.Resources.Requests, before[0].Resources.Requests, at.Child("resources", "requests"))
		c.resized(container.Resources.Limits, before[0].Resources.Limits, at.Child("resources", "limits"))
		before = before[1:]
	}
}

func (c *checker) resized(list, old corev1.ResourceList, at *field.Path) {
	for name := range sets.KeySet(list).Union(sets.KeySet(old)) {
		amount, isKept := list[name]
		c.forbidIf(!isKept, at, "resources cannot be removed")
		c.forbidIf(!slices.Contains(resizable, name) && !amount.Equal(old[name]), spec, "only cpu and memory resources are mutable")
	}
}

func (c *checker) ephemeralContainers(pod, old *corev1.PodSpec) {
	list, ordinary := spec.Child("ephemeralContainers"), sets.New[string]()
	for container := range containersOf(pod, spec) {
		ordinary.Insert(container.Name)
	}
	taken := ordinary.Clone()
	for i, each := range pod.EphemeralContainers {
		at, container := list.Index(i), corev1.Container(each.EphemeralContainerCommon)
		c.walk(reflect.ValueOf(&container), at)
		once(c, taken, each.Name, at.Child("name"))
		c.refuseIf(each.TargetContainerName != "" && !ordinary.Has(each.TargetContainerName), at.Child("targetContainerName"), each.TargetContainerName, "not found")
		hasForbidden := len(each.Ports)+len(each.Resources.Requests)+len(each.Resources.Limits) > 0 ||
			cmp.Or(each.LivenessProbe, each.ReadinessProbe, each.StartupProbe) != nil || each.Lifecycle != nil
		c.forbidIf(hasForbidden, at, "ports, resources, probes and lifecycle cannot be set for an Ephemeral Container")
	}
	for _, earlier := range old.EphemeralContainers {
		isKept := slices.ContainsFunc(pod.EphemeralContainers, func(each corev1.EphemeralContainer) bool { return same(each, earlier) })
		c.forbidIf(!isKept, list, fmt.Sprintf("existing ephemeral containers %q may not be changed or removed", earlier.Name))
	}
}
