package plugins

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

const (
	// ClaimProtection keeps a deleted claim while a pod uses it.
	ClaimProtection = "kubernetes.io/pvc-protection"
	// VolumeProtection keeps a deleted volume while it is bound.
	VolumeProtection = "kubernetes.io/pv-protection"
)

var storageClasses = storagev1.Resource("storageclasses")

func protect(object metav1.Object, finalizer string) {
	if !slices.Contains(object.GetFinalizers(), finalizer) {
		object.SetFinalizers(append(object.GetFinalizers(), finalizer))
	}
}

func (w write) checkGrowth() error {
	old, isUpdate := w.GetOldObject().(*corev1.PersistentVolumeClaim)
	claim, isClaim := w.GetObject().(*corev1.PersistentVolumeClaim)
	if !isUpdate || !isClaim || w.GetSubresource() != "" || claim.Spec.Resources.Requests.Storage().Cmp(*old.Spec.Resources.Requests.Storage()) <= 0 {
		return nil
	}
	class := memstore.Find[storagev1.StorageClass](w.store, storageClasses, "", ptr.Deref(old.Spec.StorageClassName, ""))
	if class == nil || !ptr.Deref(class.AllowVolumeExpansion, false) {
		return w.forbid("only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must support resize")
	}
	return nil
}
