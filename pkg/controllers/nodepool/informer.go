package nodepool

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"

	"github.com/ironpool-dev/ironpool/internal/fleet/controller"
)

// newDynamicInformer returns an informer on a resource that has no typed client. narrow may be nil.
func newDynamicInformer(
	client dynamic.Interface,
	resource schema.GroupVersionResource,
	namespace string,
	narrow func(*metav1.ListOptions),
) cache.TypedSharedIndexInformer[*unstructured.Unstructured] {
	informer := dynamicinformer.NewFilteredDynamicInformer(client, resource, namespace, 0, cache.Indexers{}, narrow).Informer()
	return cache.NewTypedSharedIndexInformer[*unstructured.Unstructured](informer)
}

// fromCache is controller.Cached for a typed informer.
func fromCache[T cache.Object](informer cache.TypedSharedIndexInformer[T], namespace, name string) (T, error) {
	return controller.Cached[T](informer, namespace, name)
}
