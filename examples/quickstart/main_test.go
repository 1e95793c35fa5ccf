package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

func TestTourOfAFakeCluster(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, "", "pool.yaml"))
	for _, want := range []string{"added OpenshiftNodePool batch", "added BareMetalInstance", "added OSImageStream", `conflict with "quickstart"`, "expireAfter=168h"} {
		require.Contains(t, out.String(), want)
	}
}

func TestGivenClusterGetsOnlyDryRuns(t *testing.T) {
	cluster := fakecluster.Start(t, fakecluster.Options{})
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, cluster.Serve(t), ""))
	require.Contains(t, out.String(), "expireAfter=720h consolidateAfter=0s")
	require.NotEmpty(t, cluster.Requests())
	for _, request := range cluster.Requests() {
		require.True(t, request.Verb == "get" || request.Query.Has("dryRun"), "%s %s", request.Verb, request.Resource)
	}

	empty := filepath.Join(t.TempDir(), "empty")
	require.NoError(t, os.WriteFile(empty, nil, 0o600))
	require.ErrorContains(t, run(t.Context(), &out, empty, ""), "read kubeconfig")
}
