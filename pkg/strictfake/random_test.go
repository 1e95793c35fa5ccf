//go:build realserver

package strictfake_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

var calls = flag.Int("calls", 1400, "how many random calls to compare with the real server")

const callsPerSeed = 100

// randomCall draws only from r, so two sessions with equal seeds get equal calls.
func randomCall(r *rand.Rand, s *session, seen map[string][]byte) {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	k := s.kind
	s.named(pick(k.name, k.name, "b")).as(pick("one", "two", "three"))
	s.force, s.dryRun = false, nil
	if r.IntN(10) == 0 {
		s.dry()
	}
	edit := pick(k.change, k.rival, k.change, k.invalid, k.forbidden, red, blue, finalizer, released, k.status, "")
	status := pick(k.status, k.otherStatus, k.status, k.invalidStatus)
	if seen[s.name] == nil || r.IntN(2) == 0 {
		seen[s.name] = s.get()
	}
	switch r.IntN(14) {
	case 0, 1:
		s.create(edit)
	case 2, 3:
		s.update("", seen[s.name], edit)
	case 4:
		s.update("status", seen[s.name], status)
	case 5:
		s.patch("", edit)
	case 6:
		s.patch("status", status)
	case 7, 8:
		s.force = r.IntN(2) == 0
		s.apply("", pick(k.base, k.base, ""), pick(k.change, k.rival, k.invalid, red, blue, finalizer, ""))
	case 9:
		s.force = r.IntN(2) == 0
		s.apply("status", status)
	case 10:
		s.setScale(r.Int32N(4), "")
	case 11:
		s.delete(now)
	case 12:
		s.deleteAll("colour=" + pick("red", "blue"))
	case 13:
		s.list(metav1.ListOptions{LabelSelector: pick("", "colour"), Limit: r.Int64N(3)})
	}
}

func playRandomly(s *session, seed uint64) []string {
	watcher := testenv.Must(s.client.watch(s.ctx, s.fromHere(all)))(s.t)
	defer watcher.Stop()
	r, seen := rand.New(rand.NewPCG(seed, 0)), map[string][]byte{}
	for range callsPerSeed {
		randomCall(r, s, seen)
	}
	// A last write marks the end of the events.
	s.dryRun = nil
	s.named(s.kind.name).create()
	s.force = false
	s.patch("", "metadata: {labels: {end: here}}")
	for object := s.next(watcher); object != nil && object.(metav1.Object).GetLabels()["end"] == ""; {
		object = s.next(watcher)
	}
	return s.transcript
}

func requireSameLines(t *testing.T, want, got []string) {
	t.Helper()
	for i := range min(len(want), len(got)) {
		require.Equal(t, want[i], got[i], "line %d, after %q", i, want[max(0, i-2):i])
	}
	require.Len(t, got, len(want))
}

func firstDiffersInAScale(want, got []string) bool {
	for i := range min(len(want), len(got)) {
		if want[i] != got[i] {
			return strings.HasPrefix(want[i], "scale: {") && strings.HasPrefix(got[i], "scale: {")
		}
	}
	return false
}

// A scale drops the time of the manager that holds the replicas. The server puts it back only if the entries
// are still in the same order, and it orders them by whole seconds.
func TestAScaleThatChangesNothingDependsOnTheClock(t *testing.T) {
	for name, config := range map[string]*rest.Config{"server": shared.Plane(t).Config, "fake": fakecluster.Start(t, fakecluster.Options{}).Config()} {
		pools := versioned.NewForConfigOrDie(config).KarpenterV1beta1().OpenshiftNodePools()
		for outcomes, pause := map[bool]bool{}, time.Duration(0); len(outcomes) < 2; pause = time.Second - pause {
			pool := fixture.Pool("scaled")
			pool.Spec.Replicas = new(int64(1))
			testenv.Must(pools.Create(t.Context(), pool, metav1.CreateOptions{FieldManager: "z"}))(t)
			time.Sleep(pause)
			toTwo := []byte(`{"spec":{"replicas":2}}`)
			pool = testenv.Must(pools.Patch(t.Context(), pool.Name, types.MergePatchType, toTwo, metav1.PatchOptions{FieldManager: "a"}))(t)
			scale := testenv.Must(pools.GetScale(t.Context(), pool.Name, metav1.GetOptions{}))(t)
			scale = testenv.Must(pools.UpdateScale(t.Context(), pool.Name, scale, metav1.UpdateOptions{FieldManager: "b"}))(t)

			sameSecond := pool.ManagedFields[0].Time.Equal(pool.ManagedFields[1].Time)
			require.Equal(t, sameSecond, scale.ResourceVersion == pool.ResourceVersion, name)
			require.NoError(t, pools.Delete(t.Context(), pool.Name, metav1.DeleteOptions{}))
			outcomes[sameSecond] = true
		}
	}
}

func TestRandomCallsAgreeWithTheServer(t *testing.T) {
	for seed := range uint64(*calls / callsPerSeed) {
		k := everyKind[seed%uint64(len(everyKind))]
		t.Run(fmt.Sprint(seed, "/", k.gvk.Kind), func(t *testing.T) {
			prose := !serverIsOlder(t)
			var want, cluster, strict []string
			// The server does not always agree with itself: see TestAScaleThatChangesNothingDependsOnTheClock.
			for range 5 {
				want = playRandomly(newSessionOver(t, k, wipedServer(t, k), prose), seed)
				cluster, strict = playRandomly(newSessionOver(t, k, newCluster(t, k), prose), seed), withoutWarnings(want)
				if slices.Contains(kinds, k) {
					strict = playRandomly(newStrictSession(t, k, prose), seed)
				}
				if !firstDiffersInAScale(want, cluster) && !firstDiffersInAScale(withoutWarnings(want), strict) {
					break
				}
			}
			requireSameLines(t, want, cluster)
			requireSameLines(t, withoutWarnings(want), strict)
		})
	}
}
