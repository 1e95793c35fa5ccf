// Package testplane gives tests a control plane, and stops it when they end.
package testplane

import (
	"context"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ironpool-dev/ironpool/api/crds"
	"github.com/ironpool-dev/ironpool/internal/kinds/allcrds"
	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
)

// AllReal says that every test is to get a real server, as under make test-real.
func AllReal() bool { return os.Getenv("IRONPOOL_ALL_REAL") != "" }

// Starter starts a control plane, with no CRDs, for one test.
type Starter func(testing.TB) *controlplane.Plane

// Start is the usual Starter. It gives a fake cluster, unless AllReal holds.
func Start(t testing.TB) *controlplane.Plane {
	t.Helper()
	return startFor(t, AllReal())
}

// StartReal is the Starter for a test that a fake cluster cannot serve. Such a test has the build tag realserver.
func StartReal(t testing.TB) *controlplane.Plane {
	t.Helper()
	return startFor(t, true)
}

func startFor(t testing.TB, isReal bool) *controlplane.Plane {
	t.Helper()
	plane, err := start(testenv.Context(t), isReal)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, plane.Stop()) })
	return plane
}

func start(ctx context.Context, isReal bool) (*controlplane.Plane, error) {
	if isReal {
		return controlplane.StartReal(ctx)
	}
	return controlplane.StartFake(ctx)
}

// Shared is a control plane with our CRDs for all the tests of a package. It starts on first use.
type Shared struct {
	// Real asks for kube-apiserver, as StartReal does.
	Real bool
	// Setup, if set, runs once after the CRDs are installed.
	Setup func(context.Context, *controlplane.Plane) error

	once  sync.Once
	plane *controlplane.Plane
	err   error
}

// Plane returns the running plane, or fails the test.
func (s *Shared) Plane(t testing.TB) *controlplane.Plane {
	t.Helper()
	s.once.Do(func() {
		ctx := testenv.Context(t)
		if s.plane, s.err = start(ctx, s.Real || AllReal()); s.err == nil {
			s.err = crds.Install(ctx, s.plane.Config, allcrds.All()...)
		}
		if s.err == nil && s.Setup != nil {
			s.err = s.Setup(ctx, s.plane)
		}
	})
	require.NoError(t, s.err)
	return s.plane
}

// Main runs the tests, stops the plane and exits. Call it from TestMain.
func (s *Shared) Main(m *testing.M) {
	code := m.Run()
	if s.plane != nil {
		if err := s.plane.Stop(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			code = 1
		}
	}
	os.Exit(code)
}
