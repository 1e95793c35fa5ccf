//go:build realserver

package strictfake_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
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

func TestRandomCallsAgreeWithTheServer(t *testing.T) {
	for seed := range uint64(*calls / callsPerSeed) {
		k := everyKind[seed%uint64(len(everyKind))]
		t.Run(fmt.Sprint(seed, "/", k.gvk.Kind), func(t *testing.T) {
			prose := !serverIsOlder(t)
			want := playRandomly(newSessionOver(t, k, wipedServer(t, k), prose), seed)
			requireSameLines(t, want, playRandomly(newSessionOver(t, k, newCluster(t, k), prose), seed))
			if slices.Contains(kinds, k) {
				requireSameLines(t, withoutWarnings(want), playRandomly(newStrictSession(t, k, prose), seed))
			}
		})
	}
}
