package fakecluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	"github.com/ironpool-dev/ironpool/internal/server/memserver"
	"github.com/ironpool-dev/ironpool/internal/server/memstore"
	"github.com/ironpool-dev/ironpool/internal/server/seed"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
)

// seeder finds the kinds and the namespaces of a cluster's first objects.
type seeder struct {
	server *memserver.Server
	seed.Seeder
	mapper meta.RESTMapper
}

func addSeeds(ctx context.Context, server *memserver.Server, options Options) (err error) {
	if len(options.Objects)+len(options.ObjectPaths) == 0 {
		return nil
	}
	s := seeder{server: server}
	if s.Seeder, err = seed.New(server); err != nil {
		return err
	}
	if s.mapper, err = server.Mapper(); err != nil {
		return err
	}
	seeds, err := s.flatten(options.Objects)
	if err != nil {
		return err
	}
	for _, path := range options.ObjectPaths {
		more, err := read(path)
		if err != nil {
			return err
		}
		seeds = append(seeds, more...)
	}
	for _, object := range withNamespaces(seeds, server.Store()) {
		if err := s.create(ctx, object); err != nil {
			return fmt.Errorf("seed %s %s: %w", object.GetKind(), cache.MetaObjectToName(object), err)
		}
	}
	return nil
}

func read(path string) (objects []*unstructured.Unstructured, err error) {
	documents, err := manifest.Reader{}.Read(path)
	for _, document := range documents {
		objects = append(objects, document.Object)
	}
	seed.ShareNamespace(objects)
	return objects, err
}

// flatten returns copies of objects and of the items of lists, each with its kind.
func (s seeder) flatten(objects []runtime.Object) (seeds []*unstructured.Unstructured, err error) {
	for _, object := range objects {
		if object == nil || reflect.ValueOf(object).IsZero() {
			return nil, errors.New("an entry of Objects is nil")
		}
		if meta.IsListType(object) {
			items, err := meta.ExtractList(object)
			if err != nil {
				return nil, err
			}
			more, err := s.flatten(items)
			if err != nil {
				return nil, err
			}
			seeds = append(seeds, more...)
			continue
		}
		copied, err := seed.Unstructured(s.server, object)
		if err != nil {
			return nil, err
		}
		seeds = append(seeds, copied)
	}
	return seeds, nil
}

// withNamespaces puts the namespaces first, and adds those that are missing.
func withNamespaces(seeds []*unstructured.Unstructured, store *memstore.Store) []*unstructured.Unstructured {
	var namespaces, others []*unstructured.Unstructured
	kind, needed, given := corev1.SchemeGroupVersion.WithKind("Namespace"), sets.New[string](), sets.New("")
	for _, object := range seeds {
		if object.GroupVersionKind() == kind {
			namespaces = append(namespaces, object)
			given.Insert(object.GetName())
		} else {
			others = append(others, object)
			needed.Insert(object.GetNamespace())
		}
	}
	for _, name := range sets.List(needed.Difference(given)) {
		if store.Get(memstore.Key(corev1.Resource("namespaces"), "", name)) == nil {
			namespace := &unstructured.Unstructured{}
			namespace.SetGroupVersionKind(kind)
			namespace.SetName(name)
			namespaces = append(namespaces, namespace)
		}
	}
	return append(namespaces, others...)
}

func (s seeder) create(ctx context.Context, given *unstructured.Unstructured) error {
	mapping, err := s.mapper.RESTMapping(given.GroupVersionKind().GroupKind(), given.GroupVersionKind().Version)
	if err != nil {
		return err
	}
	namespace := ""
	if mapping.Scope.Name() == meta.RESTScopeNameNamespace {
		namespace = cmp.Or(given.GetNamespace(), metav1.NamespaceDefault)
	}
	given.SetNamespace(namespace)
	return s.Create(ctx, mapping.Resource, given)
}
