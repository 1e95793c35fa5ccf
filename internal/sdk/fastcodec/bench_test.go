package fastcodec_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"
	clientfeatures "k8s.io/client-go/features"
	clientfeaturestesting "k8s.io/client-go/features/testing"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/ironpool-dev/ironpool"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	karpenterinformers "github.com/ironpool-dev/ironpool/informers/externalversions/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	karpenterlisters "github.com/ironpool-dev/ironpool/listers/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
	"github.com/ironpool-dev/ironpool/pkg/nodepool"
	"github.com/ironpool-dev/ironpool/pkg/strictfake"
)

func fastClaims(t testing.TB, config *rest.Config) (informer, func(context.Context)) {
	claims := karpenter.NewNodeClaimInformer(testenv.Must(karpenter.NewForConfig(config))(t).NodeClaims(), 0)
	return claims, claims.RunWithContext
}

// A pair does the same job, with the stock decoder and with ours.
type pair struct {
	name        string
	stock, fast contender
}

var pairs = []pair{
	{"default", stock, fast()},
	{"skip-managedFields", stockWithoutManagedFields, fast(ironpool.SkipManagedFields())},
}

// usage has its times in microseconds.
type usage struct{ cpu, elapsed, heap float64 }

func use(t testing.TB) usage {
	var process syscall.Rusage
	require.NoError(t, syscall.Getrusage(syscall.RUSAGE_SELF, &process))
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return usage{
		cpu:     float64(process.Utime.Nano()+process.Stime.Nano()) / 1000,
		elapsed: float64(time.Now().UnixMicro()),
		heap:    float64(memory.HeapAlloc),
	}
}

// collect leaves only what is in use. The buffers in a sync.Pool outlive one collection, and would count as objects.
func collect() {
	runtime.GC()
	runtime.GC()
}

// measure runs an informer until its handler has had skip events and then count more, and returns what each of those cost.
func measure(b *testing.B, build contender, config *rest.Config, skip, count int, skipped chan<- struct{}) usage {
	pools, run := build(b, config)
	var events atomic.Int64
	reached := make(chan struct{}, 2)
	note := func() {
		if n := int(events.Add(1)); n == skip || n == skip+count {
			reached <- struct{}{}
		}
	}
	noting := cache.ResourceEventHandlerFuncs{AddFunc: func(any) { note() }, UpdateFunc: func(_, _ any) { note() }}
	testenv.Must(pools.AddEventHandler(noting))(b)
	ctx, cancel := context.WithCancel(b.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()
	collect()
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
	collect()
	each := float64(count)
	return usage{(after.cpu - before.cpu) / each, (after.elapsed - before.elapsed) / each, (use(b).heap - start.heap) / each}
}

const runs = 7

func median(of []usage, part func(usage) float64) float64 {
	slices.SortFunc(of, func(a, b usage) int { return cmp.Compare(part(a), part(b)) })
	return part(of[len(of)/2])
}

// report reports the median times of one contender.
func report(b *testing.B, name string, all []usage) usage {
	middle := usage{
		cpu:     median(all, func(u usage) float64 { return u.cpu }),
		elapsed: median(all, func(u usage) float64 { return u.elapsed }),
		heap:    median(all, func(u usage) float64 { return u.heap }),
	}
	b.ReportMetric(middle.cpu, name+"-cpu-µs")
	b.ReportMetric(middle.elapsed, name+"-elapsed-µs")
	b.ReportMetric(0, "ns/op")
	return middle
}

// compare takes turns between two measurements, and reports the medians.
func compare(b *testing.B, stock, fast func() usage) {
	var stocks, fasts []usage
	for range runs {
		stocks, fasts = append(stocks, stock()), append(fasts, fast())
	}
	theirs, ours := report(b, "stock", stocks), report(b, "fast", fasts)
	b.ReportMetric(theirs.cpu/ours.cpu, "cpu-x")
	b.ReportMetric(theirs.elapsed/ours.elapsed, "sooner-x")
	if ours.heap > 0 {
		b.ReportMetric(theirs.heap/ours.heap, "heap-x")
	}
}

func BenchmarkReplayed(b *testing.B) {
	// More different pools than the decoder's table of strings can hold.
	templates := make([]string, 2000)
	for i := range templates {
		templates[i] = realPool(b, i)
	}
	for _, count := range []int{10_000, 100_000} {
		var added, modified bytes.Buffer
		items := make([]string, count)
		for i := range items {
			items[i] = strings.NewReplacer("the-name", fmt.Sprint("pool-", i), "the-uid", fmt.Sprintf("%036d", i)).
				Replace(templates[i%len(templates)])
			modified.WriteString(event("MODIFIED", strings.Replace(items[i], "the-version", fmt.Sprint(count+i+10), 1)))
			items[i] = strings.Replace(items[i], "the-version", fmt.Sprint(i+1), 1)
			added.WriteString(event("ADDED", items[i]))
		}
		added.WriteString(event("BOOKMARK", pool(`"metadata":{"resourceVersion":"9","annotations":{"k8s.io/initial-events-end":"true"}}`)))
		whole := poolList(items...)
		for _, mode := range []string{"list", "streaming-list", "event"} {
			replayed := func(b *testing.B, build contender) usage {
				synced, skip := make(chan struct{}), 0
				if mode == "event" {
					skip = count
				}
				return measure(b, build, replay(200, func(request *http.Request) io.Reader {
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
			}
			for _, p := range pairs {
				if count > 10_000 {
					p.stock = nil // only ours must be shown to stay flat, and the stock one would take many minutes
				}
				b.Run(fmt.Sprintf("%d/%s/%s", count, mode, p.name), func(b *testing.B) {
					clientfeaturestesting.SetFeatureDuringTest(b, clientfeatures.WatchListClient, mode != "list")
					if p.stock == nil {
						report(b, "fast", []usage{replayed(b, p.fast), replayed(b, p.fast), replayed(b, p.fast)})
						return
					}
					compare(b, func() usage { return replayed(b, p.stock) }, func() usage { return replayed(b, p.fast) })
				})
			}
		}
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
