package strictfake

import (
	"cmp"
	"fmt"
	"strconv"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/testing"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/ironpool-dev/ironpool/applyconfiguration"
	"github.com/ironpool-dev/ironpool/clientset/versioned/scheme"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/server/memstore"
	"github.com/ironpool-dev/ironpool/pkg/validation"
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
	seed, errs := given, locate(given)
	if len(errs) == 0 && !t.options.AllowInvalidSeeds {
		seed, errs = validate(given)
	}
	if len(errs) > 0 {
		return apierrors.NewInvalid(given.GroupVersionKind().GroupKind(), given.GetName(), errs)
	}

	seed.SetUID(cmp.Or(seed.GetUID(), uuid.NewUUID()))
	seed.SetGeneration(cmp.Or(given.GetGeneration(), 1))
	if created := seed.GetCreationTimestamp(); created.IsZero() {
		if created = metav1.Now(); t.options.Clock != nil {
			created.Time = t.options.Clock.Now()
		}
		seed.SetCreationTimestamp(created)
	}
	if seed.GetDeletionTimestamp() != nil && seed.GetDeletionGracePeriodSeconds() == nil {
		seed.SetDeletionGracePeriodSeconds(new(int64(0)))
	}
	if len(seed.GetManagedFields()) == 0 {
		owners, err := firstOwner(seed)
		if err != nil && !t.options.AllowInvalidSeeds {
			return fmt.Errorf("seed %s %q: %w", seed.GetKind(), seed.GetName(), err)
		}
		seed.SetManagedFields(owners)
	}
	return t.plant(seed, given.GetResourceVersion())
}

var typeConverter = sync.OnceValue(func() managedfields.TypeConverter { return applyconfiguration.NewTypeConverter(scheme.Scheme) })

// firstOwner returns the managedFields that the server would give a seed at the first apply. With none,
// the seed would look as if a cache had dropped them.
func firstOwner(seed *unstructured.Unstructured) ([]metav1.ManagedFieldsEntry, error) {
	content := &unstructured.Unstructured{Object: map[string]any{"spec": seed.Object["spec"]}}
	content.SetGroupVersionKind(seed.GroupVersionKind())
	content.SetLabels(seed.GetLabels())
	content.SetAnnotations(seed.GetAnnotations())
	content.SetFinalizers(seed.GetFinalizers())
	content.SetOwnerReferences(seed.GetOwnerReferences())
	value, err := typeConverter().ObjectToTyped(content, typed.AllowDuplicates)
	if err != nil {
		return nil, err
	}
	comparison, err := value.Empty().Compare(value)
	if err != nil {
		return nil, err
	}
	unowned := fieldpath.NewSet(fieldpath.MakePathOrDie("apiVersion"), fieldpath.MakePathOrDie("kind"), fieldpath.MakePathOrDie("metadata"))
	fields, err := comparison.Added.Difference(unowned).ToJSON()
	if err != nil {
		return nil, err
	}
	return []metav1.ManagedFieldsEntry{{
		Manager: "before-first-apply", Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: seed.GetAPIVersion(),
		Time: new(seed.GetCreationTimestamp()), FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(string(fields)),
	}}, nil
}

func (t *tracker) plant(seed *unstructured.Unstructured, givenVersion string) error {
	seed.SetResourceVersion("")
	kind, _ := kinds.Of(seed.GroupVersionKind())
	resource := kind.Resource()
	record, err := memstore.Encode(resource.GroupResource(), seed, unstructured.UnstructuredJSONScheme)
	if err != nil {
		return err
	}
	if t.options.AllowInvalidSeeds {
		record.ReadAs(seed)
	}
	revision := t.adapter.store.Plant(record)
	if revision == 0 {
		return apierrors.NewAlreadyExists(resource.GroupResource(), seed.GetName())
	}
	t.adapter.seeds.add(memstore.Key(resource.GroupResource(), seed.GetNamespace(), seed.GetName()), givenVersion, revision)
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

func validate(given *unstructured.Unstructured) (*unstructured.Unstructured, field.ErrorList) {
	if given.GetDeletionTimestamp() != nil && len(given.GetFinalizers()) == 0 {
		return nil, field.ErrorList{
			field.Required(field.NewPath("metadata", "finalizers"), "an object with a deletionTimestamp and none would be gone"),
		}
	}
	created, errs := validation.Create(given)
	if len(errs) > 0 {
		return created, errs
	}
	if given.Object["status"] == nil {
		given = created // The status may have a default, which a create does not store.
	}
	return validation.UpdateStatus(given, created)
}
