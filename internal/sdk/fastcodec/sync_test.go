package fastcodec_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"

	"github.com/ironpool-dev/ironpool"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

// Time passes in a bubble only when something sleeps, so this test needs no real clock.
func TestSyncingALongListNeverSleeps(t *testing.T) {
	const count = 300
	var pools []runtime.Object
	for i := range count {
		pools = append(pools, fixture.VariedPool(i))
	}
	contenders := map[string]contender{
		"clientset": fast(),
		"cache":     managed(fastCache, poolKind),
	}
	for name, build := range contenders {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				cluster := fakecluster.Start(t, fakecluster.Options{Objects: pools})
				informer, run := build(t, cluster.Config())
				var added atomic.Int64
				testenv.Must(informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: func(any) { added.Add(1) }}))(t)
				testenv.Background(t, func(ctx context.Context) error {
					run(ctx)
					return nil
				})
				synctest.Wait()
				require.EqualValues(t, count, added.Load())
			})
		})
	}
}

func TestNoEventWaitsForTheNext(t *testing.T) {
	added := event("ADDED", good)
	for _, begun := range []string{"", added[:20], strings.TrimSuffix(added, "}\n")} {
		synctest.Test(t, func(t *testing.T) {
			config := replay(200, func(request *http.Request) io.Reader {
				return io.MultiReader(strings.NewReader(strings.Repeat(added, 3)+begun), gate(request.Context().Done()))
			})
			cs := testenv.Must(ironpool.NewForConfig(config))(t)
			watcher := testenv.Must(cs.KarpenterV1beta1().OpenshiftNodePools().Watch(t.Context(), metav1.ListOptions{}))(t)
			defer watcher.Stop()
			var received atomic.Int64
			go func() {
				for range watcher.ResultChan() {
					received.Add(1)
				}
			}()
			synctest.Wait()
			require.EqualValues(t, 3, received.Load(), "followed by %q", begun)
		})
	}
}
