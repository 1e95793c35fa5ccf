package builtin

import (
	"context"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/generic"
	"k8s.io/apiserver/pkg/registry/generic/registry"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/storage/names"
	"k8s.io/client-go/applyconfigurations"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

func (r *Resource) build() (map[string]*Endpoint, error) {
	f := family{
		scheme:        Scheme(),
		codecs:        Codecs(),
		typeConverter: func() managedfields.TypeConverter { return applyconfigurations.NewTypeConverter(Scheme()) },
	}
	if r.review {
		return map[string]*Endpoint{"": r.newEndpoint(f, "", reviews{r})}, nil
	}
	store, err := r.newStore()
	if err != nil {
		return nil, err
	}
	var main rest.Storage = store
	if r.Kind.Kind == "Namespace" {
		main = namespaces{store}
	}
	endpoints := map[string]*Endpoint{"": r.newEndpoint(f, "", main)}
	for _, subresource := range r.subresources {
		var storage rest.Storage
		switch subresource {
		case "scale":
			storage = scales{r, r.part(store, subresource)}
		case "binding":
			storage = bindings{r.part(store, subresource)}
		case "eviction":
			storage = evictions{store, r.part(store, "status")}
		case "token":
			storage = tokens{store}
		default:
			storage = r.part(store, subresource)
		}
		endpoints[subresource] = r.newEndpoint(f, subresource, storage)
	}
	return endpoints, nil
}

func (r *Resource) newStore() (*registry.Store, error) {
	s := strategy{ObjectTyper: Scheme(), NameGenerator: names.SimpleNameGenerator, resource: r, traits: r.traits()}
	s.CreatesOnUpdate, s.IsUnconditional = s.traits.createOnUpdate, !s.traits.conditional
	list, err := Scheme().New(r.Kind.GroupVersion().WithKind(r.Kind.Kind + "List"))
	if err != nil {
		return nil, err
	}
	store := &registry.Store{
		NewFunc:                   r.newObject,
		NewListFunc:               list.DeepCopyObject,
		DefaultQualifiedResource:  r.GroupResource(),
		SingularQualifiedResource: schema.GroupResource{Group: r.Kind.Group, Resource: strings.ToLower(r.Kind.Kind)},
		CreateStrategy:            s,
		UpdateStrategy:            s,
		DeleteStrategy:            s,
		ResetFieldsStrategy:       s,
		ReturnDeletedObject:       s.traits.returnsDeleted,
		TableConvertor:            rest.NewDefaultTableConvertor(r.GroupResource()),
	}
	switch r.Kind.Kind {
	case "Pod":
		store.DeleteStrategy = gracefulPods{s}
	case "Namespace":
		store.ShouldDeleteDuringUpdate = isFinalized
	}
	stored, codec := r.storedAs()
	return store, store.CompleteWithOptions(&generic.StoreOptions{RESTOptions: memstore.Options(stored, codec), AttrFunc: r.attributes})
}

// storeOf returns the registry of another kind, for a strategy that must look at its objects.
func storeOf(resource schema.GroupVersionResource, subresource string) (rest.Storage, error) {
	endpoints, err := Lookup(resource).endpoints()
	if err != nil {
		return nil, err
	}
	return endpoints[subresource].storage, nil
}

// part is a subresource through which some of an object's fields are written, such as its status.
type part struct{ store *registry.Store }

func (r *Resource) part(whole *registry.Store, subresource string) part {
	s := whole.CreateStrategy.(strategy)
	s.subresource, s.CreatesOnUpdate = subresource, false
	store := *whole
	store.UpdateStrategy, store.ResetFieldsStrategy = s, s
	return part{&store}
}

func (p part) New() runtime.Object { return p.store.New() }

func (part) Destroy() {}

func (p part) Get(ctx context.Context, name string, options *metav1.GetOptions) (runtime.Object, error) {
	return p.store.Get(ctx, name, options)
}

func (p part) Update(ctx context.Context, name string, change rest.UpdatedObjectInfo, admitCreate rest.ValidateObjectFunc,
	admitUpdate rest.ValidateObjectUpdateFunc, _ bool, options *metav1.UpdateOptions,
) (runtime.Object, bool, error) {
	return p.store.Update(ctx, name, change, admitCreate, admitUpdate, false, options)
}

func (p part) GetResetFields() map[fieldpath.APIVersion]*fieldpath.Set {
	return p.store.GetResetFields()
}

func (p part) ConvertToTable(ctx context.Context, object, options runtime.Object) (*metav1.Table, error) {
	return p.store.ConvertToTable(ctx, object, options)
}

// edit changes the stored object with no admission, as the server does on behalf of another request.
func edit[T runtime.Object](ctx context.Context, p part, name string, dryRun []string, change func(T) error) (runtime.Object, error) {
	transform := func(_ context.Context, _, stored runtime.Object) (runtime.Object, error) {
		if stored.(metav1.Object).GetUID() == "" {
			return nil, apierrors.NewNotFound(p.store.DefaultQualifiedResource, name)
		}
		changed := stored.DeepCopyObject().(T)
		return changed, change(changed)
	}
	edited, _, err := p.Update(ctx,
		name,
		rest.DefaultUpdatedObjectInfo(nil, transform),
		nil,
		nil,
		false,
		&metav1.UpdateOptions{DryRun: dryRun},
	)
	return edited, err
}

// Edit changes a stored object on the cluster's own behalf, in the store that ctx names. The kind's own rules hold,
// but there is no admission, and managedFields stay as they are. That makes it several times cheaper than a request.
func Edit[T runtime.Object](ctx context.Context, resource schema.GroupVersionResource, namespace, name string, change func(T) error) error {
	storage, err := storeOf(resource, "")
	if err != nil {
		return err
	}
	ctx = request.WithRequestInfo(request.WithNamespace(ctx, namespace), &request.RequestInfo{
		IsResourceRequest: true, Verb: "update", APIGroup: resource.Group, APIVersion: resource.Version, Resource: resource.Resource,
	})
	_, err = edit(ctx, part{storage.(*registry.Store)}, name, nil, change)
	return err
}
