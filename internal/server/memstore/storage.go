package memstore

import (
	"context"
	"errors"
	"reflect"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	"k8s.io/apiserver/pkg/storage/storagebackend/factory"
	"k8s.io/client-go/tools/cache"
)

// Storage is the API server's storage for one version of a resource, on the Store in each request's context.
// No lock is held while the server's code runs, since admission may make requests of its own.
type Storage struct {
	resource  schema.GroupResource
	codec     runtime.Codec
	newObject func() runtime.Object
}

var _ storage.Interface = &Storage{}

// Options returns what gives a registry of the server its Storage, which keeps a resource in codec's encoding.
func Options(resource schema.GroupResource, codec runtime.Codec) generic.RESTOptions {
	return generic.RESTOptions{
		StorageConfig:           &storagebackend.ConfigForResource{GroupResource: resource, Config: storagebackend.Config{Codec: codec}},
		ResourcePrefix:          Key(resource, "", ""),
		EnableGarbageCollection: true,
		DeleteCollectionWorkers: 1,
		// For a custom resource the server has wrapped the codec by now, with conversion, pruning and defaults.
		Decorator: func(config *storagebackend.ConfigForResource, _ string, _ func(runtime.Object) (string, error), newObject, _ func() runtime.Object,
			_ storage.AttrFunc, _ storage.IndexerFuncs, _ *cache.Indexers,
		) (storage.Interface, factory.DestroyFunc, error) {
			return &Storage{resource: resource, codec: config.Codec, newObject: newObject}, func() {}, nil
		},
	}
}

type seedKey struct{}

// WithSeed lets a write set the metadata that the server would otherwise set or clear, such as the UID.
func WithSeed(ctx context.Context, restore func(metav1.Object)) context.Context {
	return context.WithValue(ctx, seedKey{}, restore)
}

// IsSeeding says whether a request stores a seed.
func IsSeeding(ctx context.Context) bool { return ctx.Value(seedKey{}) != nil }

// peek returns a record's object, which is shared and has no resourceVersion.
func (st *Storage) peek(record *Record) (runtime.Object, error) {
	if cached := record.decoded.Load(); cached != nil && (cached.by == st || cached.by == nil) {
		return cached.object, nil
	}
	object, err := record.decode(st.codec, st.newObject())
	if err != nil {
		return nil, err
	}
	record.decoded.Store(&decoded{st, object})
	return object, nil
}

// read returns a copy of a record's object, at a revision.
func (st *Storage) read(record *Record, revision int64) (runtime.Object, error) {
	shared, err := st.peek(record)
	if err != nil {
		return nil, err
	}
	object := shared.DeepCopyObject()
	object.(metav1.Object).SetResourceVersion(strconv.FormatInt(revision, 10))
	return object, nil
}

func (st *Storage) readInto(out runtime.Object, record *Record, revision int64) error {
	object, err := st.read(record, revision)
	if err == nil {
		reflect.ValueOf(out).Elem().Set(reflect.ValueOf(object).Elem())
	}
	return err
}

func (st *Storage) encode(ctx context.Context, s *Store, old *Record, object runtime.Object) (*Record, error) {
	if err := st.Versioner().PrepareObjectForStorage(object); err != nil {
		return nil, err
	}
	if s.clock != nil {
		var before runtime.Object
		if old != nil {
			var err error
			if before, err = st.peek(old); err != nil {
				return nil, err
			}
		}
		s.Restamp(before, object.(metav1.Object))
	}
	if restore, isSeed := ctx.Value(seedKey{}).(func(metav1.Object)); isSeed {
		restore(object.(metav1.Object))
	}
	return Encode(st.resource, object, st.codec)
}

// Create implements storage.Interface.
func (st *Storage) Create(ctx context.Context, key string, object, out runtime.Object, _ uint64) error {
	if object.(metav1.Object).GetResourceVersion() != "" {
		return storage.ErrResourceVersionSetOnCreate
	}
	s := From(ctx)
	record, err := st.encode(ctx, s, nil, object)
	if err != nil {
		return err
	}
	revision, created := s.write(ctx, key, nil, record)
	if !created {
		return storage.NewKeyExistsError(key, 0)
	}
	return st.readInto(out, record, revision)
}

// Get implements storage.Interface.
func (st *Storage) Get(ctx context.Context, key string, options storage.GetOptions, out runtime.Object) error {
	s := From(ctx)
	s.mu.Lock()
	record, err := s.get(key), s.reached(options.ResourceVersion)
	s.mu.Unlock()
	switch {
	case err != nil:
		return err
	case record != nil:
		return st.readInto(out, record, record.Revision)
	case options.IgnoreNotFound:
		return runtime.SetZeroValue(out)
	}
	return storage.NewKeyNotFoundError(key, 0)
}

// GuaranteedUpdate implements storage.Interface. It tries again whenever another write has come first.
func (st *Storage) GuaranteedUpdate(ctx context.Context, key string, out runtime.Object, ignoreNotFound bool,
	preconditions *storage.Preconditions, update storage.UpdateFunc, _ runtime.Object,
) error {
	s := From(ctx)
	for ctx.Err() == nil {
		old, input := s.Get(key), st.newObject()
		var meta storage.ResponseMeta
		if old != nil {
			meta.ResourceVersion = uint64(old.Revision)
			if err := st.readInto(input, old, old.Revision); err != nil {
				return err
			}
		} else if !ignoreNotFound {
			return storage.NewKeyNotFoundError(key, 0)
		}
		if err := preconditions.Check(key, input); err != nil {
			return err
		}
		updated, _, err := update(input, meta)
		if err != nil {
			return err
		}
		record, err := st.encode(ctx, s, old, updated)
		if err != nil {
			return err
		}
		if old != nil && old.sameContent(record) {
			return st.readInto(out, old, old.Revision)
		}
		if revision, swapped := s.write(ctx, key, old, record); swapped {
			return st.readInto(out, record, revision)
		}
	}
	return ctx.Err()
}

// Delete implements storage.Interface.
func (st *Storage) Delete(ctx context.Context, key string, out runtime.Object, preconditions *storage.Preconditions,
	validate storage.ValidateObjectFunc, _ runtime.Object, _ storage.DeleteOptions,
) error {
	s := From(ctx)
	for ctx.Err() == nil {
		old := s.Get(key)
		if old == nil {
			return storage.NewKeyNotFoundError(key, 0)
		}
		if err := st.readInto(out, old, old.Revision); err != nil {
			return err
		}
		if err := preconditions.Check(key, out); err != nil {
			return err
		}
		if err := validate(ctx, out); err != nil {
			return err
		}
		if revision, swapped := s.write(ctx, key, old, nil); swapped {
			return st.Versioner().UpdateObject(out, uint64(revision))
		}
	}
	return ctx.Err()
}

// Versioner implements storage.Interface.
func (*Storage) Versioner() storage.Versioner { return storage.APIObjectVersioner{} }

// Only the server's background loops call the rest, and none of those runs.

// Stats implements storage.Interface.
func (*Storage) Stats(context.Context) (storage.Stats, error) {
	return storage.Stats{}, errors.ErrUnsupported
}

// ReadinessCheck implements storage.Interface.
func (*Storage) ReadinessCheck() error { return nil }

// RequestWatchProgress implements storage.Interface.
func (*Storage) RequestWatchProgress(context.Context) error { return errors.ErrUnsupported }

// GetCurrentResourceVersion implements storage.Interface.
func (*Storage) GetCurrentResourceVersion(context.Context) (uint64, error) {
	return 0, errors.ErrUnsupported
}

// EnableResourceSizeEstimation implements storage.Interface.
func (*Storage) EnableResourceSizeEstimation(storage.KeysFunc) error { return errors.ErrUnsupported }

// CompactRevision implements storage.Interface.
func (*Storage) CompactRevision() int64 { return 0 }
