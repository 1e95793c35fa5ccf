package convert

import (
	"errors"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/ironpool-dev/ironpool/clientset/versioned/scheme"
)

// Unstructured copies an object as it would go over the wire. A typed one of ours need not have its kind set.
func Unstructured(object runtime.Object) (*unstructured.Unstructured, error) {
	if value := reflect.ValueOf(object); !value.IsValid() || (value.Kind() == reflect.Pointer && value.IsNil()) {
		return nil, errors.New("the object is nil")
	}
	content, err := To[map[string]any](object)
	if err != nil {
		return nil, err
	}
	copied := &unstructured.Unstructured{Object: *content}
	if _, isUnstructured := object.(runtime.Unstructured); !isUnstructured {
		kinds, _, err := scheme.Scheme.ObjectKinds(object)
		if err != nil {
			return nil, err
		}
		copied.SetGroupVersionKind(kinds[0])
	}
	return copied, nil
}
