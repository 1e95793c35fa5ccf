// Package ownwrite waits until a cache shows a write of one's own. A lister that is read straight after
// a write often still has the old object, and a reconciler then makes the write again.
package ownwrite

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
	err := wait.PollUntilContextCancel(ctx, 2*time.Millisecond, true, func(context.Context) (bool, error) {
		seen := informer.GetStore().LastStoreSyncResourceVersion()
		if seen == "" || written.GetResourceVersion() == "" {
			return false, ErrUntracked
		}
		order, err := resourceversion.CompareResourceVersion(seen, written.GetResourceVersion())
		return order >= 0, err
	})
	if err != nil {
		return fmt.Errorf("wait for the cache to show the write to %q: %w", written.GetName(), err)
	}
	return nil
}
