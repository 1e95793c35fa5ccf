package rules

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

func (c *checker) claim(claim *corev1.PersistentVolumeClaimSpec, at *field.Path) {
	size, hasSize := claim.Resources.Requests[corev1.ResourceStorage]
	c.requireIf(!hasSize, at.Child("resources").Key("storage"), "")
	c.refuseIf(hasSize && size.Sign() <= 0, at.Child("resources").Key("storage"), size.String(), "must be greater than zero")
	modes := sets.New(claim.AccessModes...)
	c.forbidIf(modes.Has(corev1.ReadWriteOncePod) && len(modes) > 1, at.Child("accessModes"), "may not use ReadWriteOncePod with other access modes")
	if source := claim.DataSource; source != nil {
		c.refuseIf(ptr.Deref(source.APIGroup, "") == "" && source.Kind != "PersistentVolumeClaim", at.Child("dataSource"), source.Kind, "must be 'PersistentVolumeClaim' when referencing the default apiGroup")
	}
}

func (c *checker) claimChange(claim, old *corev1.PersistentVolumeClaim) {
	fixed := old.Spec.DeepCopy()
	fixed.VolumeName = cmp.Or(fixed.VolumeName, claim.Spec.VolumeName)
	fixed.StorageClassName = cmp.Or(fixed.StorageClassName, claim.Spec.StorageClassName)
	size := claim.Spec.Resources.Requests.Storage()
	if claim.Status.Phase == corev1.ClaimBound {
		fixed.Resources.Requests[corev1.ResourceStorage] = *size
		fixed.VolumeAttributesClassName = claim.Spec.VolumeAttributesClassName
	}
	c.forbidIf(!same(fixed, &claim.Spec), spec, "spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims")
	c.forbidIf(size.Cmp(*old.Spec.Resources.Requests.Storage()) < 0 && size.Cmp(*old.Status.Capacity.Storage()) <= 0,
		spec.Child("resources", "requests", "storage"), "field can not be less than status.capacity")
}
