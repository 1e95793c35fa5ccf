package rules

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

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

func checkSecret(secret *corev1.Secret) field.ErrorList {
	data := field.NewPath("data")
	errs := append(checkKeys(secret.Data, data), checkSize(sizeOf(secret.Data), data)...)
	for _, key := range map[corev1.SecretType][]string{
		corev1.SecretTypeTLS:              {corev1.TLSCertKey, corev1.TLSPrivateKeyKey},
		corev1.SecretTypeDockerConfigJson: {corev1.DockerConfigJsonKey},
		corev1.SecretTypeSSHAuth:          {corev1.SSHAuthPrivateKey},
	}[secret.Type] {
		if _, has := secret.Data[key]; !has {
			errs = append(errs, field.Required(data.Key(key), ""))
		}
	}
	return errs
}

// frozen is for a ConfigMap or a Secret that was stored as immutable.
func (c *checker) frozen(name string, isSame bool) {
	c.forbidIf(!isSame, field.NewPath(name), "field is immutable when `immutable` is set")
}
