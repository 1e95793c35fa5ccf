package memstore

import (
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
	// Data is the encoded object, with no resourceVersion.
	Data     []byte
	Revision int64

	key string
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

// NewRecord returns a record to Plant. If asIs is set, readers get that in place of data decoded, and so with no defaults.
func NewRecord(resource schema.GroupResource, object metav1.Object, data []byte, asIs runtime.Object) *Record {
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
	if asIs != nil {
		record.decoded.Store(&decoded{object: asIs})
	}
	return record
}

func (r *Record) clone() *Record {
	copied := &Record{Identity: r.Identity, Data: r.Data, key: r.key}
	copied.decoded.Store(r.decoded.Load())
	return copied
}

// forget frees the decoded object, unless decoding would not give it again.
func (r *Record) forget() {
	if cached := r.decoded.Load(); cached != nil && cached.by != nil {
		r.decoded.Store(nil)
	}
}
