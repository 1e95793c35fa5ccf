package memstore

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Restamp puts the store's clock, if it has one, in place of the wall clock that the server's code
// reads, on the timestamps that are new since stored. That is nil for a new object.
func (s *Store) Restamp(stored runtime.Object, object metav1.Object) {
	if s.clock == nil {
		return
	}
	now := metav1.NewTime(s.clock.Now()).Rfc3339Copy()
	old, existed := stored.(metav1.Object)
	if !existed {
		old = &metav1.ObjectMeta{}
		object.SetCreationTimestamp(now)
	}
	if old.GetDeletionTimestamp() == nil && object.GetDeletionTimestamp() != nil {
		object.SetDeletionTimestamp(&now)
	}
	before, entries := old.GetManagedFields(), object.GetManagedFields()
	for i, entry := range entries {
		if entry.Time != nil && !slices.ContainsFunc(before, func(b metav1.ManagedFieldsEntry) bool {
			return b.Manager == entry.Manager && b.Operation == entry.Operation && b.Subresource == entry.Subresource &&
				equality.Semantic.DeepEqual(b.Time, entry.Time)
		}) {
			entries[i].Time = &now
		}
	}
	// In the server's order, or the next no-op write would look like a change.
	seconds := func(entry metav1.ManagedFieldsEntry) int64 { return cmp.Or(entry.Time, new(metav1.Unix(0, 0))).Unix() }
	slices.SortFunc(entries, func(a, b metav1.ManagedFieldsEntry) int {
		return cmp.Or(cmp.Compare(a.Operation, b.Operation), cmp.Compare(seconds(a), seconds(b)),
			cmp.Compare(a.Manager, b.Manager), cmp.Compare(a.Subresource, b.Subresource))
	})
	object.SetManagedFields(entries)
}
