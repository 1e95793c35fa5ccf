package builtin

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// check refuses the mistakes that an operator is most likely to make.
func check(object runtime.Object) field.ErrorList {
	spec := field.NewPath("spec")
	switch o := object.(type) {
	case *corev1.ConfigMap:
		return checkConfigMap(o)
	case *corev1.Secret:
		return append(checkKeys(o.Data, field.NewPath("data")), checkSize(sizeOf(o.Data), field.NewPath("data"))...)
	case *corev1.Pod:
		return checkPodSpec(&o.Spec, spec)
	case *corev1.Service:
		if len(o.Spec.Ports) == 0 && o.Spec.ClusterIP != corev1.ClusterIPNone && o.Spec.Type != corev1.ServiceTypeExternalName {
			return field.ErrorList{field.Required(spec.Child("ports"), "")}
		}
	case *corev1.Node:
		return checkTaints(o.Spec.Taints, spec.Child("taints"))
	case *appsv1.Deployment:
		return checkWorkload(o.Spec.Replicas, o.Spec.Selector, &o.Spec.Template)
	case *appsv1.ReplicaSet:
		return checkWorkload(o.Spec.Replicas, o.Spec.Selector, &o.Spec.Template)
	case *appsv1.StatefulSet:
		return checkWorkload(o.Spec.Replicas, o.Spec.Selector, &o.Spec.Template)
	case *appsv1.DaemonSet:
		return checkWorkload(nil, o.Spec.Selector, &o.Spec.Template)
	case *batchv1.Job:
		return checkWorkload(nil, o.Spec.Selector, &o.Spec.Template)
	}
	return nil
}

// checkChange refuses a change of what is immutable.
func checkChange(object, old runtime.Object) (errs field.ErrorList) {
	immutable := func(path ...string) {
		at := field.NewPath(lowerFirst(path[0]))
		for _, name := range path[1:] {
			at = at.Child(lowerFirst(name))
		}
		errs = append(errs, apivalidation.ValidateImmutableField(fieldOf(object, path...).Interface(), fieldOf(old, path...).Interface(), at)...)
	}
	frozen := func(names ...string) {
		for _, name := range names {
			if !equality.Semantic.DeepEqual(fieldOf(object, name).Interface(), fieldOf(old, name).Interface()) {
				errs = append(errs, field.Forbidden(field.NewPath(lowerFirst(name)), "field is immutable when `immutable` is set"))
			}
		}
	}
	switch stored := old.(type) {
	case *corev1.ConfigMap:
		if ptr.Deref(stored.Immutable, false) {
			frozen("Immutable", "Data", "BinaryData")
		}
	case *corev1.Secret:
		if immutable("Type"); ptr.Deref(stored.Immutable, false) {
			frozen("Immutable", "Data")
		}
	case *corev1.Pod:
		return checkPodChange(object.(*corev1.Pod), stored)
	case *corev1.Node:
		if stored.Spec.ProviderID != "" {
			immutable("Spec", "ProviderID")
		}
	case *corev1.Service:
		if stored.Spec.ClusterIP != "" && object.(*corev1.Service).Spec.ClusterIP != "" {
			immutable("Spec", "ClusterIP")
		}
	case *appsv1.Deployment, *appsv1.ReplicaSet, *appsv1.StatefulSet, *appsv1.DaemonSet, *batchv1.Job:
		immutable("Spec", "Selector")
	case *rbacv1.RoleBinding, *rbacv1.ClusterRoleBinding:
		immutable("RoleRef")
	}
	return errs
}

func lowerFirst(name string) string { return strings.ToLower(name[:1]) + name[1:] }

// checkFinalizers is stricter for built-in kinds than for custom ones, which only get a warning.
func checkFinalizers(object metav1.Object) (errs field.ErrorList) {
	standard := []string{string(corev1.FinalizerKubernetes), metav1.FinalizerOrphanDependents, metav1.FinalizerDeleteDependents}
	for i, finalizer := range object.GetFinalizers() {
		if !strings.Contains(finalizer, "/") && !slices.Contains(standard, finalizer) {
			errs = append(errs, field.Invalid(field.NewPath("metadata", "finalizers").Index(i), finalizer,
				"name is neither a standard finalizer name nor is it fully qualified"))
		}
	}
	return errs
}

func checkConfigMap(configMap *corev1.ConfigMap) field.ErrorList {
	errs := append(checkKeys(configMap.Data, field.NewPath("data")), checkKeys(configMap.BinaryData, field.NewPath("binaryData"))...)
	for _, key := range slices.Sorted(maps.Keys(configMap.Data)) {
		if _, twice := configMap.BinaryData[key]; twice {
			errs = append(errs, field.Invalid(field.NewPath("data").Key(key), key, "duplicate of key present in binaryData"))
		}
	}
	return append(errs, checkSize(sizeOf(configMap.Data)+sizeOf(configMap.BinaryData), field.NewPath(""))...)
}

func checkKeys[V any](data map[string]V, at *field.Path) (errs field.ErrorList) {
	for _, key := range slices.Sorted(maps.Keys(data)) {
		for _, fault := range validation.IsConfigMapKey(key) {
			errs = append(errs, field.Invalid(at.Key(key), key, fault))
		}
	}
	return errs
}

func sizeOf[V string | []byte](data map[string]V) (size int) {
	for _, value := range data {
		size += len(value)
	}
	return size
}

func checkSize(size int, at *field.Path) field.ErrorList {
	if size > corev1.MaxSecretSize {
		return field.ErrorList{field.TooLong(at, "", corev1.MaxSecretSize)}
	}
	return nil
}

func checkTaints(taints []corev1.Taint, at *field.Path) (errs field.ErrorList) {
	seen := sets.New[corev1.Taint]()
	for i, taint := range taints {
		errs = append(errs, metavalidation.ValidateLabelName(taint.Key, at.Index(i).Child("key"))...)
		for _, fault := range content.IsLabelValue(taint.Value) {
			errs = append(errs, field.Invalid(at.Index(i).Child("value"), taint.Value, fault))
		}
		pair := corev1.Taint{Key: taint.Key, Effect: taint.Effect}
		if seen.Has(pair) {
			errs = append(errs, field.Duplicate(at.Index(i), taint))
		}
		seen.Insert(pair)
	}
	return errs
}

func checkWorkload(replicas *int32, selector *metav1.LabelSelector, template *corev1.PodTemplateSpec) field.ErrorList {
	spec := field.NewPath("spec")
	errs := apivalidation.ValidateNonnegativeField(int64(ptr.Deref(replicas, 0)), spec.Child("replicas"))
	switch parsed, err := metav1.LabelSelectorAsSelector(selector); {
	case selector == nil:
		errs = append(errs, field.Required(spec.Child("selector"), ""))
	case err != nil:
		errs = append(errs, field.Invalid(spec.Child("selector"), selector, err.Error()))
	case parsed.Empty():
		errs = append(errs, field.Invalid(spec.Child("selector"), selector, "may not be empty"))
	case !parsed.Matches(labels.Set(template.Labels)):
		errs = append(
			errs,
			field.Invalid(spec.Child("template", "metadata", "labels"), template.Labels, "`selector` does not match template `labels`"),
		)
	}
	errs = append(errs, metavalidation.ValidateLabels(template.Labels, spec.Child("template", "labels"))...)
	return append(errs, checkPodSpec(&template.Spec, spec.Child("template", "spec"))...)
}

func checkPodSpec(spec *corev1.PodSpec, at *field.Path) (errs field.ErrorList) {
	if len(spec.Containers) == 0 {
		errs = append(errs, field.Required(at.Child("containers"), ""))
	}
	seen := sets.New[string]()
	for i, container := range spec.Containers {
		at := at.Child("containers").Index(i)
		switch faults := content.IsDNS1123Label(container.Name); {
		case container.Name == "":
			errs = append(errs, field.Required(at.Child("name"), ""))
		case len(faults) > 0:
			errs = append(errs, field.Invalid(at.Child("name"), container.Name, faults[0]))
		case seen.Has(container.Name):
			errs = append(errs, field.Duplicate(at.Child("name"), container.Name))
		}
		if seen.Insert(container.Name); container.Image == "" {
			errs = append(errs, field.Required(at.Child("image"), ""))
		}
	}
	return errs
}

func checkPodChange(pod, old *corev1.Pod) field.ErrorList {
	fixed := func(pod *corev1.Pod) *corev1.PodSpec {
		spec := pod.Spec.DeepCopy()
		spec.ActiveDeadlineSeconds, spec.TerminationGracePeriodSeconds, spec.Tolerations, spec.SchedulingGates = nil, nil, nil, nil
		if len(old.Spec.SchedulingGates) > 0 {
			spec.NodeSelector, spec.Affinity = nil, nil
		}
		eachContainer(spec, func(container *corev1.Container) { container.Image = "" })
		return spec
	}
	if equality.Semantic.DeepEqual(fixed(pod), fixed(old)) {
		return nil
	}
	return field.ErrorList{
		field.Forbidden(
			field.NewPath("spec"),
			"pod updates may not change fields other than images, activeDeadlineSeconds, terminationGracePeriodSeconds, tolerations and scheduling gates",
		),
	}
}
