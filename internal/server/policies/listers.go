package policies

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

// namespaces is a lister that reads the store.
type namespaces struct{ store *memstore.Store }

func (n namespaces) List(selector labels.Selector) ([]*corev1.Namespace, error) {
	all := memstore.ReadAll[corev1.Namespace](n.store, corev1.Resource("namespaces"), "")
	return slices.DeleteFunc(all, func(namespace *corev1.Namespace) bool { return !selector.Matches(labels.Set(namespace.Labels)) }), nil
}

func (n namespaces) Get(name string) (*corev1.Namespace, error) {
	return memstore.Get[corev1.Namespace](n.store, corev1.Resource("namespaces"), "", name)
}

// parameters is what the dispatcher takes for an informer and its lister. It asks the server each time.
type parameters struct {
	client    dynamic.NamespaceableResourceInterface
	namespace string
}

// synced is as much of an informer as the dispatcher calls.
type synced struct{ cache.SharedIndexInformer }

func (synced) HasSynced() bool { return true }

func (parameters) Informer() cache.SharedIndexInformer { return synced{} }

func (p parameters) Lister() cache.GenericLister { return p }

func (p parameters) ByNamespace(namespace string) cache.GenericNamespaceLister {
	return parameters{p.client, namespace}
}

func (p parameters) Get(name string) (runtime.Object, error) {
	return p.client.Namespace(p.namespace).Get(context.Background(), name, metav1.GetOptions{})
}

func (p parameters) List(selector labels.Selector) ([]runtime.Object, error) {
	list, err := p.client.Namespace(p.namespace).List(context.Background(), metav1.ListOptions{LabelSelector: selector.String()})
	if err != nil {
		return nil, err
	}
	return meta.ExtractList(list)
}
