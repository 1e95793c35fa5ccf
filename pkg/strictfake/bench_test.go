//go:build realserver

package strictfake_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/ironpool-dev/ironpool/api/crds"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/clientset/versioned/fake"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
	"github.com/ironpool-dev/ironpool/pkg/strictfake"
)

var contenders = []struct {
	name string
	new  func(testing.TB) backend
}{
	{"server", emptyServer},
	{"strictfake", func(testing.TB) backend { return clientsetBackend(strictfake.NewClientset()) }},
	{"client-go", func(testing.TB) backend { return clientsetBackend(fake.NewClientset()) }},
	{"controller-runtime", func(testing.TB) backend { return controllerRuntimeBackend() }},
}

// BenchmarkReady times each from nothing to its first answer. It must be the first in its process.
func BenchmarkReady(b *testing.B) {
	ready := func(start func() versioned.Interface) float64 {
		began := time.Now()
		testenv.Must(start().KarpenterV1beta1().OpenshiftNodePools().List(b.Context(), all))(b)
		return time.Since(began).Seconds() * 1000
	}
	strict := func() versioned.Interface { return strictfake.NewClientset() }
	b.ReportMetric(ready(strict), "first-ms")
	later := 0.0
	for range 1000 {
		later += ready(strict) / 1000
	}
	b.ReportMetric(later, "later-ms")
	b.ReportMetric(ready(func() versioned.Interface {
		config := testplane.StartReal(b).Config
		require.NoError(b, crds.Install(b.Context(), config))
		return versioned.NewForConfigOrDie(config)
	}), "server-ms")
}

func cycle(b *testing.B, c client) {
	ctx := b.Context()
	for b.Loop() {
		testenv.Must(c.create(ctx, fixture.Pool("p"), metav1.CreateOptions{}))(b)
		pool := testenv.Must(c.get(ctx, "p"))(b)
		pool.(metav1.Object).SetLabels(map[string]string{"a": "b"})
		testenv.Must(c.update(ctx, pool, "", metav1.UpdateOptions{}))(b)
		require.NoError(b, c.delete(ctx, "p", now))
	}
}

func BenchmarkCycle(b *testing.B) {
	for _, contender := range contenders {
		b.Run(contender.name, func(b *testing.B) {
			c := contender.new(b)(kinds[0])
			// The server delays creates for a few seconds after a CRD is installed.
			for began := time.Now(); contender.name == "server" && time.Since(began) < 5*time.Second; {
				testenv.Must(c.create(b.Context(), fixture.Pool("p"), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}))(b)
			}
			cycle(b, c)
		})
	}
	for _, stored := range []int{1000, 10000} {
		b.Run(fmt.Sprint("strictfake-among-", stored), func(b *testing.B) {
			seeds := make([]runtime.Object, stored)
			for i := range seeds {
				seeds[i] = fixture.Pool(fmt.Sprint("seed-", i))
			}
			cycle(b, clientsetBackend(strictfake.NewClientset(seeds...))(kinds[0]))
		})
	}
}

var outcomePattern = regexp.MustCompile(`^[^:]*(: error \d+|: more.*)?`)

// outcomes keeps of a transcript only which calls failed with which code, and which items and events came.
func outcomes(transcript []string) []string {
	var kept []string
	for _, line := range transcript {
		kept = append(kept, strings.TrimSpace(outcomePattern.FindString(line)))
	}
	return kept
}

// BenchmarkAgreement counts the scenarios, on pools, in which each fake answers as the server does.
func BenchmarkAgreement(b *testing.B) {
	want := map[string][]string{}
	for name, scenario := range scenarios {
		want[name] = play(newSession(b, kinds[0], emptyServer(b)), scenario)
	}
	for _, contender := range contenders[1:] {
		var whole, outcome float64
		for name, scenario := range scenarios {
			s := newSession(b, kinds[0], contender.new(b))
			s.patience = 200 * time.Millisecond
			func() {
				defer func() { _ = recover() }() // a panic is one more way to disagree
				play(s, scenario)
			}()
			if slices.Equal(want[name], s.transcript) {
				whole++
			}
			if slices.Equal(outcomes(want[name]), outcomes(s.transcript)) {
				outcome++
			}
		}
		b.ReportMetric(whole, contender.name+"-whole")
		b.ReportMetric(outcome, contender.name+"-outcome")
	}
	b.ReportMetric(float64(len(scenarios)), "scenarios")
}
