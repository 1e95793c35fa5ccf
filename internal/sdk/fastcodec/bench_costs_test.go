package fastcodec_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/clientset/versioned/scheme"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
	"github.com/ironpool-dev/ironpool/pkg/operator"
)

// heapOfAnIdleWatch is that of one which has had a few events, in bytes.
func heapOfAnIdleWatch(t testing.TB, newClientset func(*rest.Config) versioned.Interface) float64 {
	const watches = 200
	events := strings.Repeat(event("ADDED", realPool(t, 1)), 3)
	pools := newClientset(replay(200, func(request *http.Request) io.Reader {
		return io.MultiReader(strings.NewReader(events), gate(request.Context().Done()))
	})).KarpenterV1beta1().OpenshiftNodePools()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	collect()
	before := use(t).heap
	for range watches {
		watcher := testenv.Must(pools.Watch(ctx, metav1.ListOptions{}))(t)
		defer watcher.Stop()
		for range 3 {
			<-watcher.ResultChan()
		}
	}
	collect()
	return (use(t).heap - before) / watches
}

func idleWatches(t testing.TB) (theirs, ours float64) {
	return heapOfAnIdleWatch(t, func(config *rest.Config) versioned.Interface {
			return stockClientset(t, config, poolKind.GroupVersion())
		}),
		heapOfAnIdleWatch(t, func(config *rest.Config) versioned.Interface { return versioned.NewForConfigOrDie(config) })
}

func TestAnIdleWatchTakesNoMoreThanTwiceTheStockHeap(t *testing.T) {
	theirs, ours := idleWatches(t)
	require.Less(t, ours, 2*theirs)
}

func BenchmarkReplayedIdleWatch(b *testing.B) {
	theirs, ours := idleWatches(b)
	b.ReportMetric(theirs, "stock-bytes")
	b.ReportMetric(ours/theirs, "heap-of-stock")
}

// BenchmarkReplayedUpdate sets a safe Update beside a stock Get and Update. The server's answers are replayed, so all the CPU is the client's.
func BenchmarkReplayedUpdate(b *testing.B) {
	const calls = 2000
	instance := fixture.FullInstance()
	instance.SetGroupVersionKind(osacv1alpha1.SchemeGroupVersion.WithKind("BareMetalInstance"))
	claim := fixture.Claim(1)
	for name, c := range map[string]struct {
		stored  []byte
		example client.Object
	}{
		"pool":      {[]byte(realPool(b, 1)), &karpenterv1beta1.OpenshiftNodePool{}},
		"instance":  {testenv.Must(json.Marshal(instance))(b), &osacv1alpha1.BareMetalInstance{}},
		"nodeclaim": {testenv.Must(json.Marshal(claim))(b), &karpv1.NodeClaim{}},
	} {
		require.NoError(b, json.Unmarshal(c.stored, c.example))
		mapper, types := meta.NewDefaultRESTMapper(nil), runtime.NewScheme()
		mapper.Add(c.example.GetObjectKind().GroupVersionKind(), meta.RESTScopeRoot)
		require.NoError(b, errors.Join(scheme.AddToScheme(types), karpenter.AddToScheme(types)))
		config, options := serving(200, c.stored), client.Options{Scheme: types, Mapper: mapper}
		config.QPS = -1
		theirs, ours := testenv.Must(client.New(config, options))(b), testenv.Must(operator.NewClient(config, options, karpenter.FastDecoder()))(b)
		each := func(call func(client.Object) error) func() usage {
			return func() usage {
				before := use(b)
				for range calls {
					require.NoError(b, call(c.example.DeepCopyObject().(client.Object)))
				}
				after := use(b)
				return usage{cpu: (after.cpu - before.cpu) / calls, elapsed: (after.elapsed - before.elapsed) / calls}
			}
		}
		b.Run(name, func(b *testing.B) {
			compare(b, each(func(object client.Object) error {
				return errors.Join(theirs.Get(b.Context(), client.ObjectKeyFromObject(object), object), theirs.Update(b.Context(), object))
			}), each(func(object client.Object) error { return ours.Update(b.Context(), object) }))
		})
	}
}
