//go:build realserver

package nodepool

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
)

// BenchmarkConverge times the controller from its start until every existing pool has a status.
func BenchmarkConverge(b *testing.B) {
	for _, pools := range []int{100, 1000} {
		b.Run(fmt.Sprint(pools), func(b *testing.B) {
			for range b.N {
				converge(b, pools)
			}
		})
	}
}

func converge(b *testing.B, pools int) {
	b.StopTimer()
	c := withCRDs(b, testplane.StartReal(b))
	for i := range pools {
		c.create(controlplane.StaticPool(fmt.Sprint("pool-", i), 1))
	}
	var writes testenv.Writes
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	b.ReportAllocs()
	b.StartTimer()
	stop := c.start(Options{NoAdmissionPolicy: true, Release: "5.0.1"}, writes.Watch)
	defer stop()
	testenv.Eventually(b, func() error { return testenv.Want(len(writes.Seen()) >= 4*pools, true) })
	b.StopTimer()

	time.Sleep(time.Second) // a write too many would come now
	runtime.GC()
	runtime.ReadMemStats(&after)
	for _, pool := range testenv.Must(c.pools.List(c.ctx, metav1.ListOptions{}))(b).Items {
		require.NotEmpty(b, pool.Status.ConfigHash)
	}
	b.ReportMetric(float64(len(writes.Seen()))/float64(pools), "writes/pool")
	b.ReportMetric((float64(after.HeapAlloc)-float64(before.HeapAlloc))/float64(pools), "heap-B/pool")
}
