package main

import (
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
)

func TestOrderWithNoHubIsPending(t *testing.T) {
	sample, err := manifest.ReadPaths(nil, "sample.yaml")
	require.NoError(t, err)
	options := fakecluster.Options{CRDPaths: []string{"deploy.yaml"}}
	for _, document := range sample {
		options.Objects = append(options.Objects, document.Object)
	}
	cluster := fakecluster.Start(t, options)

	parsed, kubeconfig, err := parse([]string{"--kubeconfig", kubeconfigOf(t, cluster), "--namespace", "ironpool"})
	require.NoError(t, err)
	stopped := make(chan error)
	go func() { stopped <- run(t.Context(), kubeconfig, parsed) }()
	t.Cleanup(func() { require.NoError(t, <-stopped) })

	orders := dynamic.NewForConfigOrDie(cluster.Config()).
		Resource(schema.GroupVersionResource{Group: "fulfillment.ironpool.dev", Version: "v1alpha1", Resource: "orders"}).Namespace("ironpool")
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		order, err := orders.Get(t.Context(), "database", metav1.GetOptions{})
		require.NoError(c, err)
		state, _, err := unstructured.NestedString(order.Object, "status", "state")
		require.NoError(c, err)
		require.Equal(c, "Pending", state)
	}, time.Minute, 10*time.Millisecond)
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
