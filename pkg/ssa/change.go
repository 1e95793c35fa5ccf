package ssa

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ironpool-dev/ironpool/internal/fielddiff"
)

// Change is one field that differs. A list counts as one field. Old or New is empty where it is absent.
type Change struct {
	Field string          `json:"field"`
	Old   json.RawMessage `json:"old,omitempty"`
	New   json.RawMessage `json:"new,omitempty"`
}

// compare goes by content, because a dry run keeps the resourceVersion and a controller's write moves it.
func compare(before, after *unstructured.Unstructured, fieldManager string) (Result, error) {
	changes, err := fielddiff.Between("", before.Object, after.Object)
	result := Result{Action: Unchanged, Object: after}
	for _, change := range changes {
		result.Changes = append(result.Changes, Change(change))
	}
	if len(changes) > 0 || owned(before, fieldManager) != owned(after, fieldManager) {
		result.Action = Configured
	}
	return result, err
}

func owned(object metav1.Object, fieldManager string) string {
	for _, entry := range object.GetManagedFields() {
		if entry.Manager == fieldManager && entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == "" &&
			entry.FieldsV1 != nil {
			return string(entry.FieldsV1.GetRawBytes())
		}
	}
	return ""
}
