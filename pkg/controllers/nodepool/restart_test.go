//go:build realserver

package nodepool

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
)

func TestQuietAtRestAndAcrossRestarts(t *testing.T) {
	t.Parallel()
	c, o := withCRDs(t, testplane.StartReal(t)), Options{Release: "5.0.1"}
	stop := c.start(o)
	c.create(controlplane.StaticPool("resting", 1))
	c.awaitRendered("resting")
	c.awaitPolicy()
	stop()

	// Each new pool is a barrier: the controller has been through the older ones by then.
	var writes testenv.Writes
	c.start(o, writes.Watch)
	c.create(controlplane.StaticPool("later-1", 1))
	c.awaitRendered("later-1")
	require.Len(t, writes.Seen(), 4)

	require.NoError(t, c.StopAPIServer())
	require.NoError(t, c.StartAPIServer(c.ctx))
	c.create(controlplane.StaticPool("later-2", 1))
	c.awaitRendered("later-2")
	for _, write := range writes.Seen() {
		require.Contains(t, write, "later-")
	}
}
