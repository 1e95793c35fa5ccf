package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/ironpool-dev/ironpool"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
	"github.com/ironpool-dev/ironpool/pkg/strictfake"
)

func requireLabels(t *testing.T, cs versioned.Interface) {
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- run(ctx, cs) }()
	require.Eventually(t, func() bool {
		pool, err := cs.KarpenterV1beta1().OpenshiftNodePools().Get(ctx, "batch", metav1.GetOptions{})
		return err == nil && pool.Labels["team"] == "none"
	}, time.Minute, 50*time.Millisecond)
	cancel()
	require.ErrorIs(t, <-done, context.Canceled)
}

func TestOnTheStrictFake(t *testing.T) {
	documents, err := manifest.ReadPaths(nil, "pool.yaml")
	require.NoError(t, err)
	requireLabels(t, strictfake.NewClientset(documents[0].Object))
}

func TestOnARealServer(t *testing.T) {
	environment := envtest.Environment{UseExistingCluster: new(false), ControlPlaneStartTimeout: 2 * time.Minute}
	environment.ControlPlane.GetAPIServer().Configure().Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").Set("shutdown-send-retry-after", "true")
	config, err := environment.Start()
	require.NoError(t, err)
	defer func() { require.NoError(t, environment.Stop()) }()

	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, os.WriteFile(kubeconfig, environment.KubeConfig, 0o600))
	for _, args := range [][]string{{"crds", "--install"}, {"apply", "-f", "pool.yaml"}} {
		out, err := exec.Command("ironpool", append(args, "--kubeconfig", kubeconfig)...).CombinedOutput()
		require.NoError(t, err, "%s", out)
	}
	cs, err := ironpool.NewForConfig(config)
	require.NoError(t, err)
	requireLabels(t, cs)
}
