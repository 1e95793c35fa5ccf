package testenv

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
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

// EachRelease runs a test once for each release, in parallel.
func EachRelease(t *testing.T, test func(*testing.T, Release)) {
	for _, release := range []Release{FirstRelease, SecondRelease, LatestRelease} {
		t.Run(string(release[:7]), func(t *testing.T) {
			t.Parallel()
			test(t, release)
		})
	}
}

// Build builds a program as the release has it, and returns its path. It needs the checkout's history.
func (r Release) Build(t testing.TB, program string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), filepath.Base(program))
	const script = `cd "$(git rev-parse --show-toplevel)" && git archive "$1" | tar -xf - -C "$2" && go -C "$2" build -o "$3" "./$4"`
	build := exec.CommandContext(t.Context(), "bash", "-o", "pipefail", "-c", script, "bash", string(r), t.TempDir(), binary, program)
	out, err := build.CombinedOutput()
	require.NoError(t, err, "build %s of %s: %s", program, r, out)
	return binary
}
