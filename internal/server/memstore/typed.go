package memstore

import (
	"bytes"
	"context"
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
	Marshal() ([]byte, error)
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

// Rewrite changes a built-in object in the store that ctx names, past every rule of the server's. It is for the
// statuses that the cluster itself writes, for which those rules would do nothing but check. change runs again if another write comes first.
func Rewrite[T any, P Stored[T]](ctx context.Context, resource schema.GroupResource, namespace, name string, change func(P) error) error {
	store, key := From(ctx), Key(resource, namespace, name)
	for {
		old := store.Get(key)
		if old == nil {
			return apierrors.NewNotFound(resource, name)
		}
		object := Read[T, P](old)
		if err := change(object); err != nil {
			return err
		}
		object.SetResourceVersion("")
		data, err := object.Marshal()
		if err != nil || bytes.Equal(data, old.Data) {
			return err
		}
		if _, isStored := store.write(ctx, key, old, NewRecord(resource, object, data)); isStored {
			return nil
		}
	}
}

// ReadAll returns the built-in objects of a namespace, or all of them if that is "".
func ReadAll[T any, P Stored[T]](store *Store, resource schema.GroupResource, namespace string) (all []P) {
	for _, record := range store.In(resource, namespace) {
		all = append(all, Read[T, P](record))
	}
	return all
}
