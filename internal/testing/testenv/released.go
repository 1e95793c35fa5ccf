package testenv

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// BuildReleased builds a program as the release in hack/api-base has it, and returns its path.
// It needs the checkout's history.
func BuildReleased(t testing.TB, program string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), filepath.Base(program))
	const script = `cd "$(git rev-parse --show-toplevel)" && git archive "$(cat hack/api-base)" | tar -xf - -C "$1" && go -C "$1" build -o "$2" "./$3"`
	out, err := exec.CommandContext(t.Context(), "bash", "-o", "pipefail", "-c", script, "bash", t.TempDir(), binary, program).CombinedOutput()
	require.NoError(t, err, "build the released %s: %s", program, out)
	return binary
}
