// Package cachehook puts the fast decoder into controller-runtime's cache.
package cachehook

import (
	"net/http"
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/ironpool-dev/ironpool/clientset/versioned/scheme"
	"github.com/ironpool-dev/ironpool/internal/sdk/fastcodec"
	"github.com/ironpool-dev/ironpool/internal/sdk/fastjson/ours"
	"github.com/ironpool-dev/ironpool/pkg/fastclient"
)

// New makes a cache whose informers use the fast decoder for ironpool's kinds, and for those in more.
func New(config *rest.Config, cacheOptions cache.Options, options fastclient.Options, more ...fastcodec.Types) (_ cache.Cache, err error) {
	config = rest.CopyConfig(config)
	if cacheOptions.HTTPClient == nil {
		if cacheOptions.HTTPClient, err = fastcodec.Connect(config); err != nil {
			return nil, err
		}
	}
	sources, err := newSources(config, cacheOptions.HTTPClient, options, more)
	if err != nil {
		return nil, err
	}
	cacheOptions.HTTPClient = withRehearsals(cacheOptions.HTTPClient)
	newInformer := cacheOptions.NewInformer
	if newInformer == nil {
		newInformer = toolscache.NewSharedIndexInformer
	}
	cacheOptions.NewInformer = func(
		stock toolscache.ListerWatcher, example runtime.Object, resync time.Duration, indexers toolscache.Indexers,
	) toolscache.SharedIndexInformer {
		if fast, found := sources[reflect.TypeOf(example)]; found {
			stock = fast.inPlaceOf(toolscache.ToListerWatcherWithContext(stock))
		}
		return newInformer(stock, example, resync, indexers)
	}
	return cache.New(config, cacheOptions)
}

// newSources goes by Go type, since a scheme may have the owner's type for one of our kinds.
func newSources(config *rest.Config, httpClient *http.Client, options fastclient.Options, more []fastcodec.Types) (map[reflect.Type]source, error) {
	sources := map[reflect.Type]source{}
	for _, types := range append([]fastcodec.Types{{Scheme: scheme.Scheme, Decode: ours.Decode}}, more...) {
		for kind, goType := range types.Scheme.AllKnownTypes() {
			listKind := kind.GroupVersion().WithKind(kind.Kind + "List")
			if !types.Scheme.Recognizes(listKind) || !types.Decodes(reflect.New(goType).Interface()) {
				continue
			}
			client, err := fastcodec.Client(config, httpClient, types, kind.GroupVersion(), options)
			if err != nil {
				return nil, err
			}
			sources[reflect.PointerTo(goType)] = source{client, func() (runtime.Object, error) { return types.Scheme.New(listKind) }}
		}
	}
	return sources, nil
}
