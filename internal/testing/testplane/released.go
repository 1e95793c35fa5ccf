package testplane

import (
	"testing"

	"github.com/ironpool-dev/ironpool/internal/testing/programs"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
)

// Release is the commit of a released version.
type Release string

const (
	// FirstRelease stored format 1.
	FirstRelease Release = "6da3dc48d772c430cfd5648b80ac154f487d971f"
	// SecondRelease stored format 2.
	SecondRelease Release = "2aa35db769e045cb5f5c21c1f3a836ae0f51a453"
	// LatestRelease stored format 3.
	LatestRelease Release = "655acc01b4ae3baffa7ee10f66defb0581400a9c"
)

// EachOlderRelease runs a test once for each release but the latest, in parallel. It is left to make test-real.
func EachOlderRelease(t *testing.T, test func(*testing.T, Release)) {
	if !AllReal() {
		t.Skip("make test-real runs the upgrades from older releases")
	}
	for _, release := range []Release{FirstRelease, SecondRelease} {
		t.Run(string(release[:7]), func(t *testing.T) {
			t.Parallel()
			test(t, release)
		})
	}
}

// Build builds a program as the release has it, and returns its path. It needs the checkout's history.
func (r Release) Build(t testing.TB, program string) string {
	t.Helper()
	return testenv.Must(programs.BuildAt(t.Context(), string(r), program))(t)
}
