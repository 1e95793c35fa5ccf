// Package seed stores objects as a test gives them, or as a cluster has them: with their status, UID and timestamps.
// The fake cluster, the strict fake and the dry-run server all get their first objects from here.
package seed

import (
	"cmp"
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/dynamic"

	"github.com/ironpool-dev/ironpool/internal/server/memserver"
	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

// owner holds the fields of a seed that has no managedFields, as on a server at such an object's first apply.
// With none at all, the seed would look as if a cache had dropped them.
const owner = "before-first-apply"

// Seeder stores objects in one server.
type Seeder struct {
	// FieldValidation says what becomes of a field that the kind lacks. By default it is dropped.
	FieldValidation string

	store  *memstore.Store
	client dynamic.Interface
}

// New returns a server's Seeder.
func New(server *memserver.Server) (Seeder, error) {
	client, err := dynamic.NewForConfig(server.Config(server))
	return Seeder{store: server.Store(), client: client}, err
}

// Create stores an object through the API, so it gets the server's defaults and is refused if it is invalid.
// The object has a namespace exactly if its kind has one.
func (s Seeder) Create(ctx context.Context, resource schema.GroupVersionResource, given *unstructured.Unstructured) error {
	if given.GetDeletionTimestamp() != nil && len(given.GetFinalizers()) == 0 {
		cause := field.Required(field.NewPath("metadata", "finalizers"), "an object with a deletionTimestamp and no finalizer would be gone")
		return apierrors.NewInvalid(given.GroupVersionKind().GroupKind(), given.GetName(), field.ErrorList{cause})
	}
	given = given.DeepCopy()
	given.SetResourceVersion("")
	ctx = memstore.WithSeed(ctx, func(stored metav1.Object) { restore(given, stored) })
	client := s.client.Resource(resource).Namespace(given.GetNamespace())
	update := metav1.UpdateOptions{FieldManager: owner, FieldValidation: s.FieldValidation}
	created, err := client.Create(ctx, given, metav1.CreateOptions{FieldManager: owner, FieldValidation: s.FieldValidation})
	if apierrors.IsAlreadyExists(err) && given.GetKind() == "Namespace" {
		created, err = client.Update(ctx, given, update) // Every cluster starts with some, such as default.
	}
	if err != nil {
		return err
	}
	status, _ := given.Object["status"].(map[string]any)
	if len(status) == 0 {
		// A default status is stored only by a write. Without this one, the test's first update would be a change.
		status, _ = created.Object["status"].(map[string]any)
	}
	if len(status) == 0 {
		return nil
	}

	// Nobody is to own the status, or a controller's first apply of it would conflict.
	given.SetManagedFields(created.GetManagedFields())
	created.Object["status"] = status
	// A kind with no status subresource has taken the status already, perhaps with defaults.
	if _, err := client.UpdateStatus(ctx, created, update); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

// Plant stores a custom resource unchecked, and with no defaults.
func (s Seeder) Plant(resource schema.GroupResource, given *unstructured.Unstructured) error {
	stored := given.DeepCopy()
	stored.SetResourceVersion("")
	stored.SetUID(uuid.NewUUID())
	stored.SetGeneration(1)
	stored.SetCreationTimestamp(metav1.Now())
	s.store.Restamp(nil, stored)
	restore(given, stored)
	if len(stored.GetManagedFields()) == 0 {
		// An object that does not fit its schema can have no owners, and is planted all the same.
		if owners, err := firstOwner(stored); err == nil {
			stored.SetManagedFields(owners)
		}
	}
	record, err := memstore.Encode(resource, stored, unstructured.UnstructuredJSONScheme)
	if err != nil {
		return err
	}
	record.ReadAs(stored)
	if s.store.Plant(record) == 0 {
		return apierrors.NewAlreadyExists(resource, given.GetName())
	}
	return nil
}

// restore puts back the metadata of a seed that the server has replaced.
func restore(given, stored metav1.Object) {
	stored.SetUID(cmp.Or(given.GetUID(), stored.GetUID()))
	stored.SetGeneration(cmp.Or(given.GetGeneration(), stored.GetGeneration()))
	stored.SetCreationTimestamp(cmp.Or(given.GetCreationTimestamp(), stored.GetCreationTimestamp()))
	if len(given.GetManagedFields()) > 0 {
		stored.SetManagedFields(given.GetManagedFields())
	}
	if given.GetDeletionTimestamp() != nil {
		stored.SetDeletionTimestamp(given.GetDeletionTimestamp())
		stored.SetDeletionGracePeriodSeconds(cmp.Or(given.GetDeletionGracePeriodSeconds(), new(int64(0))))
	}
}

// ShareNamespace gives the objects of one path the namespace that some of them name, if they name only one.
// The kustomization above a kubebuilder folder does that. A kind that has no namespace loses it again when it is seeded.
func ShareNamespace(objects []*unstructured.Unstructured) {
	named := sets.New[string]()
	for _, object := range objects {
		named.Insert(object.GetNamespace())
	}
	if named.Delete("").Len() != 1 {
		return
	}
	for _, object := range objects {
		object.SetNamespace(sets.List(named)[0])
	}
}
