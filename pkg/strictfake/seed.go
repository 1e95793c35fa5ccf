package strictfake

import (
	"context"
	"fmt"
	"strconv"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/testing"

	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

// Add seeds an object, or a list of them.
func (t *tracker) Add(object runtime.Object) error {
	if object != nil && meta.IsListType(object) {
		return meta.EachListItem(object, t.Add)
	}
	given, err := convert.Unstructured(object)
	if err != nil {
		return fmt.Errorf("seed %T: %w", object, err)
	}
	if errs := locate(given); len(errs) > 0 {
		return apierrors.NewInvalid(given.GroupVersionKind().GroupKind(), given.GetName(), errs)
	}
	resource, store := kinds.Named(given.GetKind()).Resource(), t.adapter.store
	if t.options.AllowInvalidSeeds {
		err = t.seeder.Plant(resource.GroupResource(), given)
	} else {
		// A watch is to see one event, though the status takes a second request.
		err = store.Atomically(context.Background(), false, func(ctx context.Context) error { return t.seeder.Create(ctx, resource, given) })
	}
	if err != nil {
		return err
	}
	key := memstore.Key(resource.GroupResource(), given.GetNamespace(), given.GetName())
	if stored := store.Get(key); stored != nil { // Another goroutine may have deleted it already.
		t.adapter.seeds.add(key, given.GetResourceVersion(), stored.Revision)
	}
	return nil
}

// seeds remember the resourceVersion that each seed got, which the test's own copy of it lacks.
type seeds struct{ versions sync.Map }

type seedVersion struct{ key, given string }

func (s *seeds) add(key, given string, revision int64) {
	s.versions.Store(seedVersion{key, given}, strconv.FormatInt(revision, 10))
}

// withVersion returns the object of an update. If that is a seed as the test has it, it stands for the seed as it was stored.
func (s *seeds) withVersion(action testing.UpdateActionImpl, store *memstore.Store) runtime.Object {
	given := action.Object.(metav1.Object)
	key := memstore.Key(action.Resource.GroupResource(), action.Namespace, given.GetName())
	stored, isSeed := s.versions.Load(seedVersion{key, given.GetResourceVersion()})
	if !isSeed || action.Subresource == "scale" {
		return action.Object
	}
	if current := store.Get(key); current != nil && strconv.FormatInt(current.Revision, 10) == given.GetResourceVersion() {
		return action.Object // the seed's own number has since become the real one
	}
	object := action.Object.DeepCopyObject()
	object.(metav1.Object).SetResourceVersion(stored.(string))
	return object
}

// locate checks what even a broken seed needs to be found again.
func locate(seed *unstructured.Unstructured) field.ErrorList {
	switch kind, known := kinds.Of(seed.GroupVersionKind()); {
	case !known:
		return field.ErrorList{field.Invalid(field.NewPath("kind"), seed.GetKind(), "not one of ironpool's kinds")}
	case seed.GetName() == "":
		return field.ErrorList{field.Required(field.NewPath("metadata", "name"), "")}
	case kind.Namespaced && seed.GetNamespace() == "":
		return field.ErrorList{field.Required(field.NewPath("metadata", "namespace"), "")}
	case !kind.Namespaced:
		seed.SetNamespace("")
	}
	return nil
}
