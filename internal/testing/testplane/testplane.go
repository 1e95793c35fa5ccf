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

// Start starts a control plane, with no CRDs, for one test.
func Start(t testing.TB) *controlplane.Plane {
	t.Helper()
	plane, err := controlplane.Start(testenv.Context(t))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, plane.Stop()) })
	return plane
}

// Shared is a control plane with our CRDs for all the tests of a package. It starts on first use.
type Shared struct {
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
		if s.plane, s.err = controlplane.Start(ctx); s.err == nil {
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
