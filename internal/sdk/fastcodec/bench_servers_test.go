package fastcodec_test

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	crcache "sigs.k8s.io/controller-runtime/pkg/cache"
	crlog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ironpool-dev/ironpool/api/crds"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/programs"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

// listLength is how many pools, and how many NodeClaims, each server holds.
const listLength = 3000

func BenchmarkRealServer(b *testing.B) {
	plane := testplane.StartReal(b)
	require.NoError(b, errors.Join(crds.Install(b.Context(), plane.Config), plane.InstallKarpenterCRDs(b.Context())))
	compareInformers(b, plane.Config)
}

// BenchmarkFakeInProcess counts the server's CPU too, since it is in the same process.
func BenchmarkFakeInProcess(b *testing.B) {
	compareInformers(b, fakecluster.Start(b, fakecluster.Options{CRDs: simulate.KarpenterCRDs(), NoRequestLog: true}).Config())
}

func BenchmarkFakeCommand(b *testing.B) {
	program, kubeconfig := testenv.Must(programs.Build(b.Context(), "cmd/ironpool"))(b), filepath.Join(b.TempDir(), "kubeconfig")
	server := exec.CommandContext(b.Context(), program, "fake-cluster", "--kubeconfig-out", kubeconfig)
	require.NoError(b, server.Start())
	defer func() { require.NoError(b, errors.Join(server.Process.Signal(os.Interrupt), server.Wait())) }()
	testenv.Eventually(b, func() error {
		_, err := os.Stat(kubeconfig)
		return err
	})
	config := testenv.Must(clientcmd.BuildConfigFromFlags("", kubeconfig))(b)
	config.QPS = -1
	require.NoError(b, crds.Install(b.Context(), config, simulate.KarpenterCRDs()...))
	compareInformers(b, config)
}

// compareInformers fills a server, and then measures each pair of informers on it.
func compareInformers(b *testing.B, config *rest.Config) {
	crlog.SetLogger(logr.Discard())
	cs, claims := versioned.NewForConfigOrDie(config), testenv.Must(karpenter.NewForConfig(config))(b).NodeClaims()
	for i := range listLength {
		store(b, cs, i)
		created := testenv.Must(claims.Create(b.Context(), fixture.Claim(i), metav1.CreateOptions{}))(b)
		created.Status = fixture.Claim(i).Status
		testenv.Must(claims.UpdateStatus(b.Context(), created, metav1.UpdateOptions{}))(b)
	}
	over := func(b *testing.B, build contender) func() usage {
		return func() usage { return measure(b, build, config, 0, listLength, nil) }
	}
	for _, p := range append(slices.Clone(pairs),
		pair{"nodeclaims", managed(crcache.New, fixture.Claim(0).GroupVersionKind(), karpenter.AddToScheme), fastClaims},
		pair{"manager", managed(crcache.New, poolKind), managed(fastCache, poolKind)},
	) {
		b.Run(p.name, func(b *testing.B) { compare(b, over(b, p.stock), over(b, p.fast)) })
	}
	b.Run("limit", func(b *testing.B) {
		compare(b, over(b, stock), func() usage { return discard(b, config, listLength) })
	})
}

// discard reads the pools' stream and decodes nothing, which no client can beat.
func discard(b *testing.B, config *rest.Config, count int) usage {
	runtime.GC()
	before := use(b)
	stream := testenv.Must(versioned.NewForConfigOrDie(config).KarpenterV1beta1().RESTClient().Get().Resource("openshiftnodepools").
		Param("watch", "true").Param("sendInitialEvents", "true").Param("resourceVersionMatch", "NotOlderThan").
		Param("allowWatchBookmarks", "true").Stream(b.Context()))(b)
	buffer := make([]byte, 64<<10)
	for lines := 0; lines < count; {
		lines += bytes.Count(buffer[:testenv.Must(stream.Read(buffer))(b)], []byte("\n"))
	}
	require.NoError(b, stream.Close())
	after := use(b)
	return usage{cpu: (after.cpu - before.cpu) / float64(count), elapsed: (after.elapsed - before.elapsed) / float64(count)}
}
