package controller

import (
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// WithFinalizer returns a merge patch that adds a finalizer, or gives a conflict if the object has changed.
func WithFinalizer(object metav1.Object, finalizer string) ([]byte, error) {
	return MetadataPatch(object, "finalizers", append(slices.Clone(object.GetFinalizers()), finalizer))
}

// WithoutFinalizer returns a merge patch that drops a finalizer. Apply could not drop one that another manager owns.
func WithoutFinalizer(object metav1.Object, finalizer string) ([]byte, error) {
	return MetadataPatch(
		object,
		"finalizers",
		slices.DeleteFunc(slices.Clone(object.GetFinalizers()), func(f string) bool { return f == finalizer }),
	)
}

// MetadataPatch returns a merge patch that replaces one list in the metadata of an unchanged object.
func MetadataPatch[T any](object metav1.Object, field string, list []T) ([]byte, error) {
	return json.Marshal(map[string]any{"metadata": map[string]any{"resourceVersion": object.GetResourceVersion(), field: list}})
}

// Reference names an object in an Event.
func Reference(kind schema.GroupVersionKind, object metav1.Object) *corev1.ObjectReference {
	return &corev1.ObjectReference{
		APIVersion: kind.GroupVersion().String(), Kind: kind.Kind,
		Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID(),
	}
}

// StillStuck says that an update left an object stuck, and changed nothing that could free it.
// Such an update is the controller's own status write, and a sync for it would defeat the backoff.
func StillStuck[T interface {
	comparable
	metav1.Object
}](old, current T, stuck func(T) bool) bool {
	var none T
	return old != none && old.GetUID() == current.GetUID() && old.GetGeneration() == current.GetGeneration() &&
		maps.Equal(old.GetAnnotations(), current.GetAnnotations()) && slices.Equal(old.GetFinalizers(), current.GetFinalizers()) &&
		stuck(old) && stuck(current)
}

// AnnotationRestoreStatus makes Velero restore an object's status if it is "true". By default Velero drops that.
const AnnotationRestoreStatus = "velero.io/restore-status"
