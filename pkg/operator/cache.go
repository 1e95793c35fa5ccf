package operator

import (
	"context"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/ironpool-dev/ironpool"
)

func newCache(newStock cache.NewCacheFunc, config *rest.Config, cacheOptions cache.Options, options []ironpool.Option) (_ cache.Cache, err error) {
	if cacheOptions.Scheme, err = orDefault(cacheOptions.Scheme); err != nil {
		return nil, err
	}
	plain, exchanging, err := withExchanges(config, cacheOptions.HTTPClient)
	if err != nil {
		return nil, err
	}
	handledKinds, err := findHandled(config, plain, cacheOptions.Scheme, options)
	if err != nil {
		return nil, err
	}
	newInformer := cacheOptions.NewInformer
	if newInformer == nil {
		newInformer = toolscache.NewSharedIndexInformer
	}
	cacheOptions.HTTPClient = exchanging
	cacheOptions.NewInformer = func(
		source toolscache.ListerWatcher, example runtime.Object, resync time.Duration, indexers toolscache.Indexers,
	) toolscache.SharedIndexInformer {
		if h := handledKinds.decoding(example); h != nil {
			source = h.decodingSource(toolscache.ToListerWatcherWithContext(source))
		}
		return newInformer(source, example, resync, indexers)
	}
	return newStock(config, cacheOptions)
}

// decodingSource lets the stock source make its requests, and decodes the answers in its place.
func (h *handled) decodingSource(stock toolscache.ListerWatcherWithContext) toolscache.ListerWatcher {
	return &toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			e := &exchange{handled: h}
			list, err := stock.ListWithContext(e.in(ctx), options)
			if err != nil || e.answer == nil {
				return list, err
			}
			return list, h.decoder.Into(e.answer, list)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			e := &exchange{handled: h}
			silent, err := stock.WatchWithContext(e.in(ctx), options)
			if e.stream == nil {
				return silent, err // It has failed, or client-go has answered a broken connection with an empty watch.
			}
			if err != nil {
				return nil, errors.Join(err, e.stream.Close())
			}
			return takenWatch{Interface: h.decoder.Watch(e.stream), silent: silent}, nil
		},
	}
}

// takenWatch has the events of a stock watch, which itself stays silent.
type takenWatch struct {
	watch.Interface
	silent watch.Interface
}

func (w takenWatch) Stop() {
	w.Interface.Stop()
	w.silent.Stop()
}
