package controller

import (
	"context"
	"errors"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/ironpool-dev/ironpool/pkg/ownwrite"
)

// These functions take an informer that is not typed, so that they work on client-go 0.36 too. T must be the type of its objects.

// OnChange calls changed for every event. old is nil for a new object, and current for a deleted one.
func OnChange[T comparable](informer cache.SharedIndexInformer, changed func(old, current T)) error {
	var none T
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { changed(none, object.(T)) },
		UpdateFunc: func(old, current any) { changed(old.(T), current.(T)) },
		DeleteFunc: func(object any) {
			if missed, wasMissed := object.(cache.DeletedFinalStateUnknown); wasMissed {
				object = missed.Obj
			}
			old, _ := object.(T) // A missed deletion may come with no object.
			changed(old, none)
		},
	})
	return err
}

// Index returns an index with one key for each object.
func Index[T any](key func(T) string) cache.IndexFunc {
	return func(object any) ([]string, error) { return []string{key(object.(T))}, nil }
}

// Indexed returns the cached objects that have a key in an index. Do not change them.
func Indexed[T any](informer cache.SharedIndexInformer, index, key string) ([]T, error) {
	found, err := informer.GetIndexer().ByIndex(index, key)
	objects := make([]T, len(found))
	for i, object := range found {
		objects[i] = object.(T)
	}
	return objects, err
}

// OnObject calls seen with each object of every event: an update has two.
func OnObject[T comparable](informer cache.SharedIndexInformer, seen func(T)) error {
	return OnChange(informer, func(old, current T) {
		var none T
		for _, object := range []T{old, current} {
			if object != none {
				seen(object)
			}
		}
	})
}

// Cached returns an object from an informer's cache, or nil. Do not change it.
func Cached[T comparable](informer cache.SharedIndexInformer, namespace, name string) (T, error) {
	var none T
	object, found, err := informer.GetIndexer().GetByKey(cache.NewObjectName(namespace, name).String())
	if err != nil || !found {
		return none, err
	}
	return object.(T), nil
}

// Start runs informers until ctx ends, and waits until their caches are filled.
func Start(ctx context.Context, running *sync.WaitGroup, informers ...cache.SharedInformer) error {
	var caches []cache.DoneChecker
	for _, informer := range informers {
		running.Go(func() { informer.RunWithContext(ctx) })
		caches = append(caches, informer.HasSyncedChecker())
	}
	if !cache.WaitFor(ctx, "caches", caches...) {
		return ctx.Err()
	}
	return nil
}

// AwaitWrite waits until an informer has seen a write of ours, so that the next sync does not make it again.
func AwaitWrite(ctx context.Context, informer cache.SharedInformer, written metav1.Object) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	err := ownwrite.Await(ctx, informer, written)
	if errors.Is(err, ownwrite.ErrUntracked) {
		klog.FromContext(ctx).Info("Not waiting for the cache", "err", err)
		return nil
	}
	return err
}
