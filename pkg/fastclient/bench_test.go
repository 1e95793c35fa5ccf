package fastclient_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	clientfeatures "k8s.io/client-go/features"
	clientfeaturestesting "k8s.io/client-go/features/testing"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	crcache "sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/ironpool-dev/ironpool/api/crds"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/clientset/versioned/scheme"
	karpenterinformers "github.com/ironpool-dev/ironpool/informers/externalversions/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	karpenterlisters "github.com/ironpool-dev/ironpool/listers/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/pkg/fastclient"
	"github.com/ironpool-dev/ironpool/pkg/nodepool"
	"github.com/ironpool-dev/ironpool/pkg/strictfake"
)

var poolKind = karpenterv1beta1.SchemeGroupVersion.WithKind("OpenshiftNodePool")

// store creates a full pool with the four conditions that Karpenter gives one.
func store(t testing.TB, cs versioned.Interface, name string) *karpenterv1beta1.OpenshiftNodePool {
	pools, pool := cs.KarpenterV1beta1().OpenshiftNodePools(), fixture.FullPool()
	pool.Name = name
	created := testenv.Must(pools.Create(t.Context(), pool, metav1.CreateOptions{FieldManager: "kubectl"}))(t)
	created.Status = pool.Status
	for _, conditionType := range []string{"ValidationSucceeded", "NodeClassReady", "NodeRegistrationHealthy"} {
		condition := pool.Status.Conditions[0]
		condition.Type, condition.Reason = conditionType, conditionType
		created.Status.Conditions = append(created.Status.Conditions, condition)
	}
	return testenv.Must(pools.UpdateStatus(t.Context(), created, metav1.UpdateOptions{FieldManager: "controller"}))(t)
}

// realPool has the managedFields that a server would give it.
func realPool(t testing.TB) string {
	pool := store(t, strictfake.NewClientset(), "the-name")
	pool.UID, pool.ResourceVersion = "the-uid", "the-version"
	pool.SetGroupVersionKind(poolKind)
	return string(testenv.Must(json.Marshal(pool))(t))
}

type informer interface {
	AddEventHandler(cache.ResourceEventHandler) (cache.ResourceEventHandlerRegistration, error)
}

// A contender returns an informer on pools, and the function that runs it.
type contender func(testing.TB, *rest.Config) (informer, func(context.Context))

func on(cs versioned.Interface) (informer, func(context.Context)) {
	pools := karpenterinformers.NewTypedOpenshiftNodePoolInformer(cs, 0, nil)
	return pools, pools.RunWithContext
}

var contenders = []struct {
	name string
	new  contender
}{
	{"stock", func(_ testing.TB, config *rest.Config) (informer, func(context.Context)) {
		return on(versioned.NewForConfigOrDie(config))
	}},
	{"stock-transform", func(t testing.TB, config *rest.Config) (informer, func(context.Context)) {
		pools, run := on(versioned.NewForConfigOrDie(config))
		require.NoError(t, pools.(cache.SharedInformer).SetTransform(crcache.TransformStripManagedFields()))
		return pools, run
	}},
	{"controller-runtime", func(t testing.TB, config *rest.Config) (informer, func(context.Context)) {
		mapper := meta.NewDefaultRESTMapper(nil)
		mapper.Add(poolKind, meta.RESTScopeRoot)
		c := testenv.Must(crcache.New(config, crcache.Options{Scheme: scheme.Scheme, Mapper: mapper}))(t)
		return testenv.Must(c.GetInformerForKind(t.Context(), poolKind))(t), func(ctx context.Context) { require.NoError(t, c.Start(ctx)) }
	}},
	{"fastclient", func(t testing.TB, config *rest.Config) (informer, func(context.Context)) {
		return on(testenv.Must(fastclient.NewForConfig(config, fastclient.Options{SkipManagedFields: true}))(t))
	}},
}

type usage struct{ cpu, allocations, heap float64 }

func use(t testing.TB) usage {
	var process syscall.Rusage
	require.NoError(t, syscall.Getrusage(syscall.RUSAGE_SELF, &process))
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return usage{float64(process.Utime.Nano()+process.Stime.Nano()) / 1000, float64(memory.Mallocs), float64(memory.HeapAlloc)}
}

// measure runs an informer until its handler has had skip events and then count more, and reports what those cost.
func measure(b *testing.B, build contender, config *rest.Config, skip, count int, skipped chan<- struct{}) {
	pools, run := build(b, config)
	var events atomic.Int64
	reached := make(chan struct{}, 2)
	note := func() {
		if n := int(events.Add(1)); n == skip || n == skip+count {
			reached <- struct{}{}
		}
	}
	testenv.Must(pools.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: func(any) { note() }, UpdateFunc: func(_, _ any) { note() }}))(b)
	ctx, cancel := context.WithCancel(b.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	runtime.GC()
	start := use(b)
	before := start
	running.Go(func() { run(ctx) })
	if skip > 0 {
		<-reached
		runtime.GC()
		before = use(b)
		close(skipped)
	}
	<-reached
	after := use(b)
	runtime.GC()
	b.ReportMetric((after.cpu-before.cpu)/float64(count), "cpu-µs/object")
	b.ReportMetric((after.allocations-before.allocations)/float64(count), "allocs/object")
	b.ReportMetric((use(b).heap-start.heap)/float64(count), "heap-B/object")
	b.ReportMetric(0, "ns/op")
}

// gate reads as empty once it is opened.
type gate <-chan struct{}

func (g gate) Read([]byte) (int, error) { <-g; return 0, io.EOF }

func BenchmarkReplayed(b *testing.B) {
	template := realPool(b)
	b.Logf("each object has %d bytes", len(template))
	for _, count := range []int{10_000, 100_000} {
		var added, modified bytes.Buffer
		items := make([]string, count)
		for i := range items {
			items[i] = strings.NewReplacer("the-name", fmt.Sprint("pool-", i), "the-uid", fmt.Sprintf("%036d", i)).Replace(template)
			modified.WriteString(event("MODIFIED", strings.Replace(items[i], "the-version", fmt.Sprint(count+i+10), 1)))
			items[i] = strings.Replace(items[i], "the-version", fmt.Sprint(i+1), 1)
			added.WriteString(event("ADDED", items[i]))
		}
		added.WriteString(event("BOOKMARK", pool(`"metadata":{"resourceVersion":"9","annotations":{"k8s.io/initial-events-end":"true"}}`)))
		whole := poolList(items...)
		for _, mode := range []string{"list", "streaming-list", "event"} {
			for _, c := range contenders {
				b.Run(fmt.Sprintf("%d/%s/%s", count, mode, c.name), func(b *testing.B) {
					synced, skip := make(chan struct{}), 0
					if mode == "event" {
						skip = count
					}
					clientfeaturestesting.SetFeatureDuringTest(b, clientfeatures.WatchListClient, mode != "list")
					measure(b, c.new, replay(200, func(request *http.Request) io.Reader {
						switch query, end := request.URL.Query(), gate(request.Context().Done()); {
						case !query.Has("watch"):
							return strings.NewReader(whole)
						case mode == "event":
							return io.MultiReader(bytes.NewReader(added.Bytes()), gate(synced), bytes.NewReader(modified.Bytes()), end)
						case mode == "list":
							return end
						default:
							return io.MultiReader(bytes.NewReader(added.Bytes()), end)
						}
					}), skip, count, synced)
				})
			}
		}
	}
}

func BenchmarkRealServer(b *testing.B) {
	const count = 2000
	config := testenv.Plane(b).Config
	require.NoError(b, crds.Install(b.Context(), config))
	cs := versioned.NewForConfigOrDie(config)
	for i := range count {
		store(b, cs, fmt.Sprint("pool-", i))
	}
	for _, c := range contenders {
		b.Run(c.name, func(b *testing.B) { measure(b, c.new, config, 0, count, nil) })
	}
}

// BenchmarkLookup finds the 10 pools of one node class among 10,000.
func BenchmarkLookup(b *testing.B) {
	pools := karpenterinformers.NewTypedOpenshiftNodePoolInformer(strictfake.NewClientset(), 0, nodepool.Indexers()).GetTypedIndexer()
	var class karpenterv1beta1.NodeClassReference
	for i := range 10_000 {
		pool := fixture.Pool(fmt.Sprint("pool-", i))
		pool.Spec.Template.Spec.NodeClassRef.Name = fmt.Sprint("class-", i/10)
		class = pool.Spec.Template.Spec.NodeClassRef
		pool.Labels = map[string]string{"class": class.Name}
		require.NoError(b, pools.Add(pool))
	}
	b.Run("index", func(b *testing.B) {
		for b.Loop() {
			require.Len(b, testenv.Must(nodepool.ByNodeClass(pools, class))(b), 10)
		}
	})
	b.Run("selector", func(b *testing.B) {
		lister, selector := karpenterlisters.NewOpenshiftNodePoolLister(pools), labels.Set{"class": class.Name}.AsSelector()
		for b.Loop() {
			require.Len(b, testenv.Must(lister.List(selector))(b), 10)
		}
	})
}
