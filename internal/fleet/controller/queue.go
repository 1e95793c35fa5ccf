package controller

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
)

// syncTimeout keeps a server that does not answer from holding a worker.
const syncTimeout = time.Minute

// Queue holds the keys that need a sync. A failed one is tried again, with a growing delay.
type Queue[K comparable] struct {
	workqueue.TypedRateLimitingInterface[K]
}

// NewQueue returns an empty queue, which shuts down when ctx ends.
func NewQueue[K comparable](ctx context.Context) Queue[K] {
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[K](20*time.Millisecond, 15*time.Second))
	context.AfterFunc(ctx, queue.ShutDown)
	return Queue[K]{queue}
}

// Work syncs keys until the queue shuts down, and returns when the last sync has.
func (q Queue[K]) Work(ctx context.Context, workers int, syncKey func(context.Context, K) error) {
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for key, closed := q.Get(); !closed && ctx.Err() == nil; key, closed = q.Get() {
				q.process(ctx, key, syncKey)
			}
		})
	}
	running.Wait()
}

func (q Queue[K]) process(ctx context.Context, key K, syncKey func(context.Context, K) error) {
	defer q.Done(key)
	logger := klog.FromContext(ctx).WithValues("key", key)
	syncCtx, cancel := context.WithTimeout(klog.NewContext(ctx, logger), syncTimeout)
	defer cancel()
	switch err := syncKey(syncCtx, key); {
	case err == nil || ctx.Err() != nil:
		q.Forget(key)
	case apierrors.IsConflict(err):
		logger.Info("Another writer came first; trying again", "err", err)
		q.AddRateLimited(key)
	default:
		logger.Error(err, "Sync failed; trying again")
		q.AddRateLimited(key)
	}
}
