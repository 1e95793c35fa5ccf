package nodepool

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/ironpool-dev/ironpool/internal/fleet/controller"
	"github.com/ironpool-dev/ironpool/internal/sdk/await"
)

// source is an informer on an API that the cluster may lack, or may not let us read.
// It tells those two apart, and neither holds up the pools that do not need it.
type source[T cache.Object] struct {
	resource schema.GroupVersionResource
	informer cache.TypedSharedIndexInformer[T]
	served   atomic.Bool
}

func newSource[T cache.Object](resource schema.GroupVersionResource, informer cache.TypedSharedIndexInformer[T]) *source[T] {
	return &source[T]{resource: resource, informer: informer}
}

// start returns after the first try to fill the cache, and calls filled whenever that works.
func (s *source[T]) start(ctx context.Context, running *sync.WaitGroup, config *rest.Config, filled func()) error {
	tried, markTried := context.WithCancel(ctx)
	defer markTried()
	if err := s.informer.SetWatchErrorHandlerWithContext(func(ctx context.Context, reflector *cache.Reflector, err error) {
		cache.DefaultWatchErrorHandler(ctx, reflector, err)
		markTried()
	}); err != nil {
		return err
	}
	served, err := await.IsServed(ctx, config, s.resource)
	if err != nil {
		return err
	}
	s.served.Store(served)
	running.Go(func() {
		if !served && s.awaitServed(ctx, config) != nil {
			return // stopped
		}
		s.served.Store(true)
		if controller.Start(ctx, running, s.informer) == nil {
			markTried()
			filled()
		}
	})
	if served {
		<-tried.Done()
	}
	return ctx.Err()
}

func (s *source[T]) awaitServed(ctx context.Context, config *rest.Config) error {
	return wait.PollUntilContextCancel(ctx, 5*time.Second, false, func(ctx context.Context) (bool, error) {
		served, err := await.IsServed(ctx, config, s.resource)
		if err != nil && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Discovery failed; trying again")
		}
		return served, nil
	})
}

// get returns nil if the object, or its whole API, does not exist.
func (s *source[T]) get(namespace, objectName string) (T, error) {
	if s.served.Load() && !s.informer.HasSynced() {
		var none T
		return none, fmt.Errorf("%s cannot be read: the controller's log has the server's answer", s.resource.GroupResource())
	}
	return fromCache(s.informer, namespace, objectName)
}
