package ssa

import (
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Change is one field that differs. A list counts as one field. Old or New is empty where it is absent.
type Change struct {
	Field string          `json:"field"`
	Old   json.RawMessage `json:"old,omitempty"`
	New   json.RawMessage `json:"new,omitempty"`
}

// Diff lists the fields in which two objects differ. It leaves out the status, and the metadata that each write changes.
// Of a Secret it hides the values, since changes end up in logs and in comments.
func Diff(before, after *unstructured.Unstructured) ([]Change, error) {
	changes, err := diff("", before.Object, after.Object)
	if after.GroupVersionKind().GroupKind() != (schema.GroupKind{Kind: "Secret"}) {
		return changes, err
	}
	hide := func(value json.RawMessage) json.RawMessage {
		if value == nil {
			return nil
		}
		return json.RawMessage(`"(hidden)"`)
	}
	for i, change := range changes {
		changes[i].Old, changes[i].New = hide(change.Old), hide(change.New)
	}
	return changes, err
}

// diff compares two JSON values that are at path, such as ".spec". It leaves out what only the server writes.
func diff(path string, before, after any) (changes []Change, err error) {
	serverMade := slices.Contains([]string{".status", ".metadata.managedFields", ".metadata.resourceVersion", ".metadata.generation"}, path)
	if serverMade || reflect.DeepEqual(before, after) {
		return nil, nil
	}
	was, wasObject := before.(map[string]any)
	is, isObject := after.(map[string]any)
	if (wasObject || before == nil) && (isObject || after == nil) && len(was)+len(is) > 0 {
		keys := slices.Concat(slices.Collect(maps.Keys(was)), slices.Collect(maps.Keys(is)))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			below, err := diff(path+"."+key, was[key], is[key])
			if err != nil {
				return nil, err
			}
			changes = append(changes, below...)
		}
		return changes, nil
	}
	oldJSON, oldErr := encode(before)
	newJSON, newErr := encode(after)
	return []Change{{strings.TrimPrefix(path, "."), oldJSON, newJSON}}, errors.Join(oldErr, newErr)
}

func encode(value any) (json.RawMessage, error) {
	if value == nil {
		return nil, nil
	}
	return json.Marshal(value)
}

// compare goes by content, because a dry run keeps the resourceVersion and a controller's write moves it.
func compare(before, after *unstructured.Unstructured, fieldManager string) (Result, error) {
	changes, err := Diff(before, after)
	result := Result{Action: Unchanged, Object: after, Changes: changes}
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
