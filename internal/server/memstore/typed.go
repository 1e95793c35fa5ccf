package memstore

import (
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// Stored is a pointer to a built-in kind, in the version that it is stored as.
type Stored[T any] interface {
	*T
	metav1.Object
	Unmarshal(data []byte) error
}

// Read decodes a record of a built-in kind. The caller owns the result, which is nil for no record.
func Read[T any, P Stored[T]](record *Record) P {
	if record == nil {
		return nil
	}
	object := P(new(T))
	utilruntime.Must(object.Unmarshal(record.Data)) // It was encoded from this type.
	object.SetResourceVersion(strconv.FormatInt(record.Revision, 10))
	return object
}

// Find returns the built-in object of a name, or nil.
func Find[T any, P Stored[T]](store *Store, resource schema.GroupResource, namespace, name string) P {
	return Read[T, P](store.Get(Key(resource, namespace, name)))
}

// Get is Find with the server's error for an object that is missing.
func Get[T any, P Stored[T]](store *Store, resource schema.GroupResource, namespace, name string) (P, error) {
	if object := Find[T, P](store, resource, namespace, name); object != nil {
		return object, nil
	}
	return nil, apierrors.NewNotFound(resource, name)
}

// ReadAll returns the built-in objects of a namespace, or all of them if that is "".
func ReadAll[T any, P Stored[T]](store *Store, resource schema.GroupResource, namespace string) (all []P) {
	for _, record := range store.In(resource, namespace) {
		all = append(all, Read[T, P](record))
	}
	return all
}
