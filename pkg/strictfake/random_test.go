package strictfake_test

import (
	"flag"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ironpool-dev/ironpool/internal/testenv"
	"github.com/ironpool-dev/ironpool/pkg/strictfake"
)

var calls = flag.Int("calls", 600, "how many random calls to compare with the real server")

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

func TestRandomCallsAgreeWithTheServer(t *testing.T) {
	for seed := range uint64(*calls / callsPerSeed) {
		k := kinds[seed%3]
		server, fake := newSession(t, k, emptyServer(t)), newSession(t, k, clientsetBackend(strictfake.NewClientset()))
		for _, s := range []*session{server, fake} {
			watcher := testenv.Must(s.client.watch(s.ctx, s.fromHere(all)))(t)
			r, seen := rand.New(rand.NewPCG(seed, 0)), map[string][]byte{}
			for range callsPerSeed {
				randomCall(r, s, seen)
			}
			// A last write marks the end of the events.
			s.dryRun = nil
			s.named(k.name).create()
			s.force = false
			s.patch("", "metadata: {labels: {end: here}}")
			for object := s.next(watcher); object != nil && object.(metav1.Object).GetLabels()["end"] == ""; {
				object = s.next(watcher)
			}
			watcher.Stop()
		}
		for i, want := range server.transcript {
			require.Equal(t, want, fake.transcript[i], "seed %d, line %d, after %q", seed, i, server.transcript[max(0, i-2):i])
		}
		require.Len(t, fake.transcript, len(server.transcript))
	}
}
