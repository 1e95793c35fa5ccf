package main

import (
	"net/http/httptest"
	"net/http/httputil"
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
	require.NoError(t, run(t.Context(), &out, kubeconfigOf(t, cluster), ""))
	require.Contains(t, out.String(), "expireAfter=720h consolidateAfter=0s")
	require.NotEmpty(t, cluster.Requests())
	for _, request := range cluster.Requests() {
		require.True(t, request.Verb == "get" || request.Query.Has("dryRun"), "%s %s", request.Verb, request.Resource)
	}

	empty := filepath.Join(t.TempDir(), "empty")
	require.NoError(t, os.WriteFile(empty, nil, 0o600))
	require.ErrorContains(t, run(t.Context(), &out, empty, ""), "read kubeconfig")
}

// kubeconfigOf serves a fake cluster on loopback, for code that takes the path of a kubeconfig.
func kubeconfigOf(t *testing.T, cluster *fakecluster.Cluster) string {
	t.Helper()
	server := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}, Transport: cluster.Config().Transport})
	t.Cleanup(server.Close)
	path := filepath.Join(t.TempDir(), "kubeconfig")
	text := `{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: "` + server.URL + `"}}]}`
	require.NoError(t, os.WriteFile(path, []byte("---\n"+text), 0o600))
	return path
}
