package memstore

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/storage"
)

type storeKey struct{}

// WithStore says which store a request is for. That lets every store share one compiled server.
func WithStore(ctx context.Context, store *Store) context.Context {
	return context.WithValue(ctx, storeKey{}, store)
}

func storeOf(ctx context.Context) *Store { return ctx.Value(storeKey{}).(*Store) }

// Storage is the API server's storage for one resource, on the Store in each request's context.
type Storage struct {
	// New returns an empty object with its kind set.
	New func() runtime.Object
}

var _ storage.Interface = Storage{}

// Create implements storage.Interface.
func (Storage) Create(ctx context.Context, key string, object, out runtime.Object, _ uint64) error {
	created := object.(*unstructured.Unstructured).DeepCopy()
	if created.GetResourceVersion() != "" {
		return storage.ErrResourceVersionSetOnCreate
	}
	s := storeOf(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.get(key) != nil {
		return storage.NewKeyExistsError(key, 0)
	}
	s.write(key, nil, created, out)
	return nil
}

// Get implements storage.Interface.
func (Storage) Get(ctx context.Context, key string, options storage.GetOptions, out runtime.Object) error {
	s := storeOf(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.reached(options.ResourceVersion); err != nil {
		return err
	}
	switch object := s.get(key); {
	case object != nil:
		copyInto(out, object)
		return nil
	case options.IgnoreNotFound:
		return runtime.SetZeroValue(out)
	}
	return storage.NewKeyNotFoundError(key, 0)
}

// GuaranteedUpdate implements storage.Interface. The lock is held throughout, so it needs no retry.
func (st Storage) GuaranteedUpdate(ctx context.Context, key string, out runtime.Object, ignoreNotFound bool,
	preconditions *storage.Preconditions, update storage.UpdateFunc, _ runtime.Object,
) error {
	s := storeOf(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	old, input := s.get(key), st.New()
	if old != nil {
		copyInto(input, old)
	} else if !ignoreNotFound {
		return storage.NewKeyNotFoundError(key, 0)
	}
	if err := preconditions.Check(key, input); err != nil {
		return err
	}
	result, _, err := update(input, storage.ResponseMeta{})
	if err != nil {
		return err
	}
	updated := result.(*unstructured.Unstructured).DeepCopy()
	if old != nil {
		updated.SetResourceVersion(old.GetResourceVersion())
	}
	s.write(key, old, updated, out)
	return nil
}

// write commits an object unless it is what is stored already.
func (s *Store) write(key string, old, object *unstructured.Unstructured, out runtime.Object) {
	empties := tidyMetadata(object)
	if old == nil || !reflect.DeepEqual(old.Object, object.Object) || !slices.Equal(s.empties[key], empties) {
		s.restamp(old, object)
		s.commit(key, old, object)
		if len(empties) > 0 {
			s.empties[key] = empties
		}
	}
	copyInto(out, object)
}

// tidyMetadata drops the empty fields that the server drops when it reads, and returns their names.
func tidyMetadata(object *unstructured.Unstructured) (empties []string) {
	object.SetSelfLink("")
	metadata, _ := object.Object["metadata"].(map[string]any)
	for key, value := range metadata {
		if v := reflect.ValueOf(value); value == nil || ((v.Kind() == reflect.Map || v.Kind() == reflect.Slice) && v.Len() == 0) {
			delete(metadata, key)
			empties = append(empties, key)
		}
	}
	slices.Sort(empties)
	return empties
}

// Delete implements storage.Interface.
func (Storage) Delete(ctx context.Context, key string, out runtime.Object, preconditions *storage.Preconditions,
	validate storage.ValidateObjectFunc, _ runtime.Object, _ storage.DeleteOptions,
) error {
	s := storeOf(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.get(key)
	if old == nil {
		return storage.NewKeyNotFoundError(key, 0)
	}
	last := old.DeepCopy()
	if err := preconditions.Check(key, last); err != nil {
		return err
	}
	if err := validate(ctx, last); err != nil {
		return err
	}
	s.commit(key, old, nil)
	last.SetResourceVersion(formatRevision(s.revision))
	out.(*unstructured.Unstructured).Object = last.Object
	return nil
}

func copyInto(out runtime.Object, object *unstructured.Unstructured) {
	out.(*unstructured.Unstructured).Object = runtime.DeepCopyJSON(object.Object)
}

// Versioner implements storage.Interface.
func (Storage) Versioner() storage.Versioner { return storage.APIObjectVersioner{} }

// Only the server's background loops call the rest, and none of those runs.

// Stats implements storage.Interface.
func (Storage) Stats(context.Context) (storage.Stats, error) {
	return storage.Stats{}, errors.ErrUnsupported
}

// ReadinessCheck implements storage.Interface.
func (Storage) ReadinessCheck() error { return nil }

// RequestWatchProgress implements storage.Interface.
func (Storage) RequestWatchProgress(context.Context) error { return errors.ErrUnsupported }

// GetCurrentResourceVersion implements storage.Interface.
func (Storage) GetCurrentResourceVersion(context.Context) (uint64, error) {
	return 0, errors.ErrUnsupported
}

// EnableResourceSizeEstimation implements storage.Interface.
func (Storage) EnableResourceSizeEstimation(storage.KeysFunc) error { return errors.ErrUnsupported }

// CompactRevision implements storage.Interface.
func (Storage) CompactRevision() int64 { return 0 }
