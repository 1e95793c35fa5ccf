package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ironpool-dev/ironpool/api/crds"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
)

func TestOwnControlPlaneAndGivenCluster(t *testing.T) {
	ctx, cluster := testenv.Context(t), testenv.Plane(t)
	t.Setenv("KUBECONFIG", cluster.Kubeconfig)
	t.Setenv("USE_EXISTING_CLUSTER", "true")

	var out strings.Builder
	require.ErrorContains(t, run(ctx, &out, cluster.Kubeconfig, ""), "does the cluster have the CRD?")
	require.NoError(t, crds.Install(ctx, cluster.Config))

	out.Reset()
	require.NoError(t, run(ctx, &out, "", "pool.yaml"))
	for _, want := range []string{"added OpenshiftNodePool batch", "added BareMetalInstance", "added OSImageStream", `conflict with "quickstart"`, "expireAfter=168h"} {
		require.Contains(t, out.String(), want)
	}

	out.Reset()
	require.NoError(t, run(ctx, &out, cluster.Kubeconfig, ""))
	require.Contains(t, out.String(), "expireAfter=720h consolidateAfter=0s")

	cs, all := versioned.NewForConfigOrDie(cluster.Config), metav1.ListOptions{}
	require.Empty(t, testenv.Must(cs.KarpenterV1beta1().OpenshiftNodePools().List(ctx, all))(t).Items)
	require.Empty(t, testenv.Must(cs.OsacV1alpha1().BareMetalInstances("").List(ctx, all))(t).Items)
	require.Empty(t, testenv.Must(cs.MachineconfigurationV1().OSImageStreams().List(ctx, all))(t).Items)

	empty := filepath.Join(t.TempDir(), "empty")
	require.NoError(t, os.WriteFile(empty, nil, 0o600))
	require.ErrorContains(t, run(ctx, &out, empty, ""), "read kubeconfig")
}
