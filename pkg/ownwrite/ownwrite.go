// Package ownwrite waits until a cache shows a write of one's own. A lister that is read straight after
// a write often still has the old object, and a reconciler then makes the write again.
package ownwrite

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
)

// ErrUntracked is wrapped when there is no resourceVersion to go by: the informer has not synced, or its
// client is the generated fake, or client-go's feature AtomicFIFO is off.
var ErrUntracked = errors.New("the cache does not keep track of resourceVersions")

// Await returns once the informer's cache is at least as new as written, which a write has just returned.
// The informer must cover that object. Give ctx a deadline.
func Await(ctx context.Context, informer cache.SharedInformer, written metav1.Object) error {
	return poll(ctx, written.GetName(), func(context.Context) (bool, error) {
		return hasReached(informer.GetStore().LastStoreSyncResourceVersion(), written.GetResourceVersion())
	})
}

// AwaitGet is Await for a controller-runtime cache, which may have an informer for each namespace:
//
//	err := ownwrite.AwaitGet(ctx, manager.GetCache().Get, written)
//
// It returns once get finds the object at least as new as written. So an object that is deleted meanwhile,
// or that the cache's selector leaves out, is waited for until ctx ends.
func AwaitGet[Object metav1.Object, Option any](
	ctx context.Context, get func(context.Context, types.NamespacedName, Object, ...Option) error, written runtime.Object,
) error {
	written = written.DeepCopyObject()
	cached, isObject := written.(Object)
	if !isObject {
		return fmt.Errorf("wait for the cache to show a write: the cache cannot get a %T", written)
	}
	key, version := types.NamespacedName{Namespace: cached.GetNamespace(), Name: cached.GetName()}, cached.GetResourceVersion()
	return poll(ctx, key.Name, func(ctx context.Context) (bool, error) {
		err := get(ctx, key, cached)
		if apierrors.IsNotFound(err) {
			return false, nil
		}
		if err != nil {
			return false, err
		}
		return hasReached(cached.GetResourceVersion(), version)
	})
}

func hasReached(seen, written string) (bool, error) {
	if seen == "" || written == "" {
		return false, ErrUntracked
	}
	order, err := resourceversion.CompareResourceVersion(seen, written)
	return order >= 0, err
}

func poll(ctx context.Context, name string, isShown wait.ConditionWithContextFunc) error {
	if err := wait.PollUntilContextCancel(ctx, 2*time.Millisecond, true, isShown); err != nil {
		return fmt.Errorf("wait for the cache to show the write to %q: %w", name, err)
	}
	return nil
}
