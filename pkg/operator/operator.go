// Package operator is all that a controller-runtime program needs of ironpool: a manager, a client and a cache.
//
//	manager, err := operator.NewManager(config, ctrl.Options{})
//
// They decode ironpool's kinds several times faster than the stock ones. Their writes of those kinds, and of Karpenter's NodePools
// and NodeClaims, change only what the caller changed, and keep the host of a BareMetalInstance. They go by the Go type in the
// caller's scheme, which may be that of the kind's owner. Other kinds, and unstructured and metadata-only reads, are left as they are.
//
// It links no Karpenter. For the fast decoder on Karpenter's kinds too, give the option karpenter.FastDecoder.
package operator

import (
	"errors"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ironpool-dev/ironpool"
	"github.com/ironpool-dev/ironpool/api"
	karpenterv1 "github.com/ironpool-dev/ironpool/api/karpenter/v1"
	"github.com/ironpool-dev/ironpool/internal/kinds"
)

// NewManager returns a manager with the client of NewClient and the cache of NewCache. If managerOptions
// has its own constructors for those, they make the ones underneath.
func NewManager(config *rest.Config, managerOptions manager.Options, options ...ironpool.Option) (_ manager.Manager, err error) {
	if managerOptions.Scheme, err = orDefault(managerOptions.Scheme); err != nil {
		return nil, err
	}
	stockClient, stockCache := managerOptions.NewClient, managerOptions.NewCache
	if stockClient == nil {
		stockClient = client.New
	}
	if stockCache == nil {
		stockCache = cache.New
	}
	managerOptions.NewClient = func(config *rest.Config, clientOptions client.Options) (client.Client, error) {
		return newClient(stockClient, config, clientOptions, options)
	}
	managerOptions.NewCache = func(config *rest.Config, cacheOptions cache.Options) (cache.Cache, error) {
		return newCache(stockCache, config, cacheOptions, options)
	}
	return manager.New(config, managerOptions)
}

// NewClient is client.New, made fast and safe. With no scheme it knows client-go's kinds and ironpool's.
func NewClient(config *rest.Config, clientOptions client.Options, options ...ironpool.Option) (client.Client, error) {
	return newClient(client.New, config, clientOptions, options)
}

// NewCache is cache.New with the fast decoder. With no scheme it knows client-go's kinds and ironpool's.
// Every cache option keeps its meaning: namespaces, selectors, transforms and NewInformer.
func NewCache(config *rest.Config, cacheOptions cache.Options, options ...ironpool.Option) (cache.Cache, error) {
	return newCache(cache.New, config, cacheOptions, options)
}

// orDefault returns the given scheme, or else a new one with all that controller-runtime's default has, and our kinds.
func orDefault(given *runtime.Scheme) (*runtime.Scheme, error) {
	if given != nil {
		return given, nil
	}
	scheme := runtime.NewScheme()
	if err := clientgoscheme.AddToScheme(scheme); err != nil {
		return nil, err
	}
	// Programs add their own kinds to client-go's scheme, and so does Karpenter as it is linked.
	for kind, goType := range clientgoscheme.Scheme.AllKnownTypes() {
		if !scheme.IsVersionRegistered(kind.GroupVersion()) && kind.Version != runtime.APIVersionInternal {
			metav1.AddToGroupVersion(scheme, kind.GroupVersion())
		}
		if !scheme.Recognizes(kind) {
			scheme.AddKnownTypeWithName(kind, reflect.New(goType).Interface().(runtime.Object))
		}
	}
	if scheme.Recognizes(kinds.Named(kinds.OpenshiftEC2NodeClass).GroupVersionKind) {
		return scheme, api.AddToScheme(scheme)
	}
	return scheme, errors.Join(api.AddToScheme(scheme), karpenterv1.AddToScheme(scheme))
}
