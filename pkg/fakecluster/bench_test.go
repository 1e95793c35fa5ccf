//go:build realserver

package fakecluster_test

import (
	"errors"
	goruntime "runtime"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ironpool-dev/ironpool/api/crds"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/clientset/versioned/scheme"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

func serverWithCRDs(b *testing.B) *rest.Config {
	config := testplane.StartReal(b).Config
	require.NoError(b, crds.Install(b.Context(), config))
	return config
}

func newClient(b *testing.B, config *rest.Config) client.Client {
	types := runtime.NewScheme()
	require.NoError(b, errors.Join(scheme.AddToScheme(types), corev1.AddToScheme(types)))
	return testenv.Must(client.New(config, client.Options{Scheme: types}))(b)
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
	const clusters = 200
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
	var config *rest.Config
	envtest := milliseconds(1, func() {
		config = serverWithCRDs(b)
		server = newClient(b, config)
		require.NoError(b, server.List(ctx, &karpenterv1beta1.OpenshiftNodePoolList{}))
	})
	b.ReportMetric(envtest, "envtest-start-ms")
	b.ReportMetric(envtest/first, "first-start-x")
	b.ReportMetric(envtest/later, "later-start-x")

	fake = newClient(b, fakecluster.Start(b, fakecluster.Options{CRDPaths: withWidget}).Config())
	require.NoError(b, crds.Install(ctx, config, testenv.Read[apiextensionsv1.CustomResourceDefinition](b, withWidget[0])))
	for kind, object := range map[string]client.Object{
		"pool":      fixture.Pool("p"),
		"widget":    widget(b, "w"),
		"configmap": configMap("default", "c"),
	} {
		onServer, onFake := cycleTimes(b, object, server, fake)
		b.ReportMetric(onServer, kind+"-envtest-ms")
		b.ReportMetric(onServer/onFake, kind+"-cycle-x")
	}
}

// cycleTimes returns the median time of a write cycle on each side. They take turns, so that a busy moment slows both.
func cycleTimes(b *testing.B, original client.Object, server, fake client.Client) (onServer, onFake float64) {
	const rounds, cycles = 9, 100
	ctx := b.Context()
	round := func(c client.Client) float64 {
		return milliseconds(cycles, func() {
			object := original.DeepCopyObject().(client.Object)
			require.NoError(b, c.Create(ctx, object))
			require.NoError(b, c.Get(ctx, client.ObjectKeyFromObject(object), object))
			object.SetLabels(map[string]string{"a": "b"})
			require.NoError(b, c.Update(ctx, object))
			require.NoError(b, c.Delete(ctx, object))
		})
	}
	var serverTimes, fakeTimes []float64
	for range rounds {
		serverTimes = append(serverTimes, round(server))
		fakeTimes = append(fakeTimes, round(fake))
	}
	slices.Sort(serverTimes)
	slices.Sort(fakeTimes)
	return serverTimes[rounds/2], fakeTimes[rounds/2]
}
