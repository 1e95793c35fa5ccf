package memstore

import (
	"bytes"
	"slices"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Record is one version of an object. Once stored it is never changed, only replaced.
type Record struct {
	Identity
	// Data is the encoded object, with no resourceVersion. That of a custom resource has no managedFields.
	Data     []byte
	Revision int64

	key           string
	managedFields []byte
	// decoded spares all but the first reader the decoding.
	decoded atomic.Pointer[decoded]
}

// Identity is as much of an object's metadata as a garbage collector needs.
type Identity struct {
	Resource        schema.GroupResource
	Namespace, Name string
	UID             types.UID
	Owners          []metav1.OwnerReference
	Finalizers      []string
	Deleting        bool
}

type decoded struct {
	// by is nil for an object that every reader gets as it is.
	by     *Storage
	object runtime.Object
}

// NewRecord returns a record to Plant, of a built-in object that is already encoded.
func NewRecord(resource schema.GroupResource, object metav1.Object, data []byte) *Record {
	record := &Record{
		Identity: Identity{
			Resource:   resource,
			Namespace:  object.GetNamespace(),
			Name:       object.GetName(),
			UID:        object.GetUID(),
			Finalizers: slices.Clone(object.GetFinalizers()),
			Deleting:   object.GetDeletionTimestamp() != nil,
		},
		Data: data,
		key:  Key(resource, object.GetNamespace(), object.GetName()),
	}
	for _, owner := range object.GetOwnerReferences() {
		record.Owners = append(record.Owners, *owner.DeepCopy())
	}
	return record
}

// ReadAs makes readers get an object in place of the record decoded, and so with no defaults.
func (r *Record) ReadAs(object runtime.Object) { r.decoded.Store(&decoded{object: object}) }

// size is 0 for no record.
func (r *Record) size() int {
	if r == nil {
		return 0
	}
	return len(r.Data) + len(r.managedFields)
}

func (r *Record) sameContent(other *Record) bool {
	return bytes.Equal(r.Data, other.Data) && bytes.Equal(r.managedFields, other.managedFields)
}

func (r *Record) clone() *Record {
	copied := &Record{Identity: r.Identity, Data: r.Data, key: r.key, managedFields: r.managedFields}
	copied.decoded.Store(r.decoded.Load())
	return copied
}

// forget frees the decoded object, unless decoding would not give it again.
func (r *Record) forget() {
	if cached := r.decoded.Load(); cached != nil && cached.by != nil {
		r.decoded.Store(nil)
	}
}
