//go:build realserver

package fakecluster_test

import (
	goruntime "runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ironpool-dev/ironpool/api/crds"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/clientset/versioned/scheme"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

func serverWithCRDs(b *testing.B) *rest.Config {
	config := testenv.Plane(b).Config
	require.NoError(b, crds.Install(b.Context(), config))
	return config
}

func newClient(b *testing.B, config *rest.Config) client.Client {
	return testenv.Must(client.New(config, client.Options{Scheme: scheme.Scheme}))(b)
}

func milliseconds(times int, work func()) float64 {
	began := time.Now()
	for range times {
		work()
	}
	return time.Since(began).Seconds() * 1000 / float64(times)
}

func heap() float64 {
	var stats goruntime.MemStats
	goruntime.GC()
	goruntime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// BenchmarkBesideEnvtest must be the first in its process, and run with -benchtime 1x.
func BenchmarkBesideEnvtest(b *testing.B) {
	const clusters, cycles = 200, 300
	ctx := b.Context()
	var fake, server client.Client
	startFake := func() {
		fake = newClient(b, fakecluster.Start(b, fakecluster.Options{}).Config())
		require.NoError(b, fake.List(ctx, &karpenterv1beta1.OpenshiftNodePoolList{}))
	}
	first := milliseconds(1, startFake)
	before := heap()
	later := milliseconds(clusters, startFake)
	b.ReportMetric((heap()-before)/clusters/1024, "idle-KiB")
	envtest := milliseconds(1, func() {
		server = newClient(b, serverWithCRDs(b))
		require.NoError(b, server.List(ctx, &karpenterv1beta1.OpenshiftNodePoolList{}))
	})
	b.ReportMetric(envtest, "envtest-start-ms")
	b.ReportMetric(envtest/first, "first-start-x")
	b.ReportMetric(envtest/later, "later-start-x")

	cycleTime := func(c client.Client) float64 {
		cycle := func() {
			pool := fixture.Pool("p")
			require.NoError(b, c.Create(ctx, pool))
			require.NoError(b, c.Get(ctx, client.ObjectKeyFromObject(pool), pool))
			pool.Labels = map[string]string{"a": "b"}
			require.NoError(b, c.Update(ctx, pool))
			require.NoError(b, c.Delete(ctx, pool))
		}
		milliseconds(10, cycle) // the server delays creates just after a CRD is installed
		return milliseconds(cycles, cycle)
	}
	onServer := cycleTime(server)
	b.ReportMetric(onServer, "envtest-cycle-ms")
	b.ReportMetric(onServer/cycleTime(fake), "cycle-x")
}
