// Package testenv holds what the tests of several packages share. It links no API server, so a test that needs none builds fast.
package testenv

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

// Patience bounds every wait. It is no measure of speed: a busy machine must not fail a test.
const Patience = 8 * time.Minute

// Context ends with the test, or after Patience.
func Context(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	t.Cleanup(cancel)
	return ctx
}

// Eventually tries check until it passes, or fails the test with its last error.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	deadline, pause := time.Now().Add(Patience), 10*time.Millisecond
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting: %v", err)
		}
		// Dozens of tests wait at once, and quick polls would take the cores from what they wait for.
		time.Sleep(pause)
		pause = min(pause*3/2, 400*time.Millisecond)
	}
}

// Upstream returns the path of another project's file. Those are not in this repository,
// so the test is skipped unless IRONPOOL_UPSTREAM names their folder.
func Upstream(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv("IRONPOOL_UPSTREAM")
	if dir == "" {
		t.Skip("IRONPOOL_UPSTREAM is not set")
	}
	return filepath.Join(dir, name)
}

// UpstreamCRD reads one of another project's CRDs.
func UpstreamCRD(t testing.TB, name string) *apiextensionsv1.CustomResourceDefinition {
	t.Helper()
	return Read[apiextensionsv1.CustomResourceDefinition](t, Upstream(t, "crds/"+name+".yaml"))
}

// Read decodes a YAML file strictly.
func Read[T any](t testing.TB, path string) *T {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return Decode[T](t, string(text))
}

// Decode decodes YAML strictly.
func Decode[T any](t testing.TB, text string) *T {
	t.Helper()
	value := new(T)
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), value))
	return value
}

// Must unwraps a result that only a broken test setup makes fail: Must(f())(t).
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		require.NoError(t, err)
		return value
	}
}
