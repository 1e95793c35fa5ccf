package collector

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
	"github.com/ironpool-dev/ironpool/internal/server/plugins"
)

var (
	pods    = corev1.Resource("pods")
	claims  = corev1.Resource("persistentvolumeclaims")
	volumes = corev1.Resource("persistentvolumes")
)

// protectionOf returns the finalizer that keeps a deleted claim or volume while it is in use, or "".
func protectionOf(object *memstore.Record) string {
	finalizer := map[schema.GroupResource]string{claims: plugins.ClaimProtection, volumes: plugins.VolumeProtection}[object.Resource]
	if !object.Deleting || !slices.Contains(object.Finalizers, finalizer) {
		return ""
	}
	return finalizer
}

// isInUse says whether a pod on a node has a claim, or a claim has a volume.
func (c *collector) isInUse(object *memstore.Record) bool {
	store := c.server.Store()
	if object.Resource == volumes {
		return slices.ContainsFunc(memstore.ReadAll[corev1.PersistentVolumeClaim](store, claims, ""), func(claim *corev1.PersistentVolumeClaim) bool {
			return claim.Spec.VolumeName == object.Name
		})
	}
	return slices.ContainsFunc(memstore.ReadAll[corev1.Pod](store, pods, object.Namespace), func(pod *corev1.Pod) bool {
		return pod.Spec.NodeName != "" && slices.ContainsFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool {
			return volume.PersistentVolumeClaim != nil && volume.PersistentVolumeClaim.ClaimName == object.Name
		})
	})
}
