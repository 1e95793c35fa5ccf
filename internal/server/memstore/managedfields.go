package memstore

import (
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
)

// The server's decoder sends a custom resource's metadata through JSON twice more, to prune it. Most of that is
// managedFields, which the server wrote itself and need no pruning, so a record keeps them out of the decoder's sight.

// Encode returns a record to Plant, of an object in encoder's encoding.
func Encode(resource schema.GroupResource, object runtime.Object, encoder runtime.Encoder) (*Record, error) {
	rest, entries := splitManagedFields(object)
	data, err := runtime.Encode(encoder, rest)
	if err != nil {
		return nil, err
	}
	record := NewRecord(resource, object.(metav1.Object), data)
	if len(entries) > 0 {
		record.managedFields, err = json.Marshal(entries)
	}
	return record, err
}

// splitManagedFields leaves object as it is, and takes apart only a custom resource.
func splitManagedFields(object runtime.Object) (rest runtime.Object, entries []any) {
	custom, isCustom := object.(*unstructured.Unstructured)
	if !isCustom {
		return object, nil
	}
	metadata, _ := custom.Object["metadata"].(map[string]any)
	if entries, _ = metadata["managedFields"].([]any); len(entries) == 0 {
		return object, nil
	}
	content, metadata := maps.Clone(custom.Object), maps.Clone(metadata)
	delete(metadata, "managedFields")
	content["metadata"] = metadata
	return &unstructured.Unstructured{Object: content}, entries
}

// decode is the reverse of Encode.
func (r *Record) decode(decoder runtime.Decoder, into runtime.Object) (runtime.Object, error) {
	object, _, err := decoder.Decode(r.Data, nil, into)
	if err != nil || r.managedFields == nil {
		return object, err
	}
	var entries []any
	if err := json.Unmarshal(r.managedFields, &entries); err != nil {
		return nil, err
	}
	object.(*unstructured.Unstructured).Object["metadata"].(map[string]any)["managedFields"] = entries
	return object, nil
}
