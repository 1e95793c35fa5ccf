package workloads

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

func volumeNameOf(claim types.UID) string { return "pvc-" + string(claim) }

// syncClaim gives a claim a volume of the size that it asks for, also when it asks for more. A claim of a missing class waits.
func (r *runner) syncClaim(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	size := claim.Spec.Resources.Requests.Storage()
	if claim.DeletionTimestamp != nil || (claim.Status.Phase == corev1.ClaimBound && claim.Status.Capacity.Storage().Cmp(*size) >= 0) {
		return nil
	}
	if claim.Spec.VolumeName == "" {
		return r.provision(ctx, claim)
	}
	capacity := corev1.ResourceList{corev1.ResourceStorage: *size}
	if volume := memstore.Find[corev1.PersistentVolume](r.store, volumes, "", claim.Spec.VolumeName); volume != nil {
		if volume.Spec.Capacity.Storage().Cmp(*size) > 0 {
			capacity = volume.Spec.Capacity
		}
		holder := &corev1.ObjectReference{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID}
		if err := errors.Join(
			edit(ctx, volumes, volume, func(stored *corev1.PersistentVolume) { stored.Spec.Capacity, stored.Spec.ClaimRef = capacity, holder }),
			setPhase(ctx, volume, corev1.VolumeBound),
		); err != nil {
			return err
		}
	}
	return editStatus(ctx, claims, claim, func(stored *corev1.PersistentVolumeClaim) {
		stored.Status.Phase, stored.Status.Capacity, stored.Status.AccessModes = corev1.ClaimBound, capacity, claim.Spec.AccessModes
	})
}

func (r *runner) provision(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	class := &storagev1.StorageClass{Provisioner: "fakecluster", ReclaimPolicy: new(corev1.PersistentVolumeReclaimDelete)}
	if name := ptr.Deref(claim.Spec.StorageClassName, ""); name != "" {
		class = memstore.Find[storagev1.StorageClass](r.store, storageClasses, "", name)
	}
	if class == nil || (ptr.Equal(class.VolumeBindingMode, new(storagev1.VolumeBindingWaitForFirstConsumer)) && claim.Annotations[annotationSelectedNode] == "") {
		return nil
	}
	name := volumeNameOf(claim.UID)
	_, err := r.client.CoreV1().PersistentVolumes().Create(ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeSpec{
			Capacity: claim.Spec.Resources.Requests, AccessModes: claim.Spec.AccessModes, VolumeMode: claim.Spec.VolumeMode,
			StorageClassName: class.Name, PersistentVolumeReclaimPolicy: *class.ReclaimPolicy,
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: class.Provisioner, VolumeHandle: name}},
		},
	}, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return err
	}
	return edit(ctx, claims, claim, func(stored *corev1.PersistentVolumeClaim) { stored.Spec.VolumeName = name })
}

// syncVolume reclaims a volume whose claim is gone.
func (r *runner) syncVolume(ctx context.Context, volume *corev1.PersistentVolume) error {
	holder := volume.Spec.ClaimRef
	if holder == nil || holder.UID == "" || volume.DeletionTimestamp != nil {
		return nil
	}
	if claim := r.store.Get(memstore.Key(claims, holder.Namespace, holder.Name)); claim != nil && claim.UID == holder.UID {
		return nil
	}
	if volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete {
		return r.client.CoreV1().PersistentVolumes().Delete(ctx, volume.Name, only(volume))
	}
	return setPhase(ctx, volume, corev1.VolumeReleased)
}

func setPhase(ctx context.Context, volume *corev1.PersistentVolume, phase corev1.PersistentVolumePhase) error {
	return editStatus(ctx, volumes, volume, func(stored *corev1.PersistentVolume) { stored.Status.Phase = phase })
}
