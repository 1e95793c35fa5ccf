package controller

import (
	"context"
	"errors"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/ironpool-dev/ironpool/pkg/ownwrite"
)

// OnChange calls changed for every event. old is nil for a new object, and current for a deleted one.
func OnChange[T cache.Object](informer cache.TypedSharedIndexInformer[T], changed func(old, current T)) error {
	var none T
	_, err := informer.AddTypedEventHandler(cache.TypedResourceEventHandlerFuncs[T]{
		AddFunc:    func(object T) { changed(none, object) },
		UpdateFunc: changed,
		DeleteFunc: func(deleted cache.DeletedObject[T]) { changed(deleted.OptionalObj, none) },
	})
	return err
}

// OnObject calls seen with each object of every event: an update has two.
func OnObject[T cache.Object](informer cache.TypedSharedIndexInformer[T], seen func(T)) error {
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
func Cached[T cache.Object](informer cache.TypedSharedIndexInformer[T], namespace, name string) (T, error) {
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

// NewDynamicInformer returns an informer on a resource that has no typed client. narrow may be nil.
func NewDynamicInformer(
	client dynamic.Interface,
	resource schema.GroupVersionResource,
	namespace string,
	narrow func(*metav1.ListOptions),
) cache.TypedSharedIndexInformer[*unstructured.Unstructured] {
	informer := dynamicinformer.NewFilteredDynamicInformer(client, resource, namespace, 0, cache.Indexers{}, narrow).Informer()
	return cache.NewTypedSharedIndexInformer[*unstructured.Unstructured](informer)
}
