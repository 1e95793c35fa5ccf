package strictfake

import (
	"cmp"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/ironpool-dev/ironpool/internal/convert"
	"github.com/ironpool-dev/ironpool/internal/memserver"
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
	resource, _ := meta.UnsafeGuessKindToResource(seed.GroupVersionKind())
	if !t.adapter.store.Plant(memserver.Key(resource.GroupResource(), seed.GetNamespace(), seed.GetName()), seed) {
		return apierrors.NewAlreadyExists(resource.GroupResource(), seed.GetName())
	}
	return nil
}

// locate checks what even a broken seed needs to be found again.
func locate(seed *unstructured.Unstructured) field.ErrorList {
	for _, list := range memserver.Resources() {
		resource := list.APIResources[0]
		switch {
		case list.GroupVersion != seed.GetAPIVersion() || resource.Kind != seed.GetKind():
			continue
		case seed.GetName() == "":
			return field.ErrorList{field.Required(field.NewPath("metadata", "name"), "")}
		case resource.Namespaced && seed.GetNamespace() == "":
			return field.ErrorList{field.Required(field.NewPath("metadata", "namespace"), "")}
		case !resource.Namespaced:
			seed.SetNamespace("")
		}
		return nil
	}
	return field.ErrorList{field.Invalid(field.NewPath("kind"), seed.GetKind(), "not one of ironpool's kinds")}
}

func validate(given *unstructured.Unstructured) (*unstructured.Unstructured, field.ErrorList) {
	if given.GetDeletionTimestamp() != nil && len(given.GetFinalizers()) == 0 {
		return nil, field.ErrorList{field.Required(field.NewPath("metadata", "finalizers"), "an object with a deletionTimestamp and none would be gone")}
	}
	created, errs := validation.Create(given)
	if len(errs) > 0 || given.Object["status"] == nil {
		return created, errs
	}
	return validation.UpdateStatus(given, created)
}
