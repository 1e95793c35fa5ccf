package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
)

// serve runs the command until stop is called, and returns once its kubeconfig differs from stale.
func serve(t *testing.T, kubeconfig, stale string, flags ...string) (stop func()) {
	t.Helper()
	stop = testenv.Background(t, func(ctx context.Context) error {
		var output strings.Builder
		args := append([]string{"fake-cluster", "--kubeconfig-out", kubeconfig}, flags...)
		if code := run(ctx, args, strings.NewReader(pool("seed", "")), &console{stdout: &output, stderr: &output}); code != 0 {
			return fmt.Errorf("exit code %d: %s", code, &output)
		}
		return nil
	})
	testenv.Eventually(t, func() error {
		content, err := os.ReadFile(kubeconfig)
		if err == nil && string(content) == stale {
			err = errors.New("the kubeconfig is the old one")
		}
		return err
	})
	return stop
}

func TestFakeClusterServesItsOwnerAlone(t *testing.T) {
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	stop := serve(t, kubeconfig, "", "-f", "-")
	require.Equal(t, os.FileMode(0o600), testenv.Must(os.Stat(kubeconfig))(t).Mode())
	stdout, _ := call(t, 0, pool("a", ""), "apply", "-f", "-", "--kubeconfig", kubeconfig)
	require.Contains(t, stdout, "created")

	config := testenv.Must(clientcmd.BuildConfigFromFlags("", kubeconfig))(t)
	require.Regexp(t, `^https://127\.0\.0\.1:\d+$`, config.Host)
	pools := versioned.NewForConfigOrDie(config).KarpenterV1beta1().OpenshiftNodePools()
	watcher := testenv.Must(pools.Watch(t.Context(), metav1.ListOptions{FieldSelector: "metadata.name=seed"}))(t)
	defer watcher.Stop()
	require.Equal(t, watch.Added, (<-watcher.ResultChan()).Type)
	for _, token := range []string{"", "wrong"} {
		config.BearerToken = token
		_, err := versioned.NewForConfigOrDie(config).Discovery().ServerVersion()
		require.True(t, apierrors.IsUnauthorized(err), "%v", err)
	}

	stop()
	require.Empty(t, testenv.Must(os.ReadDir(filepath.Dir(kubeconfig)))(t))
}

func TestFakeClusterReplacesOnlyWhatItWrote(t *testing.T) {
	folder := t.TempDir()
	kubeconfig, link := filepath.Join(folder, "kubeconfig"), filepath.Join(folder, "link")
	stop := serve(t, kubeconfig, "")
	written := string(testenv.Must(os.ReadFile(kubeconfig))(t))
	stop()

	require.NoError(t, os.Symlink(kubeconfig, link))
	for _, content := range []string{"", "apiVersion: v1\n", written + "# edited\n"} {
		require.NoError(t, os.WriteFile(kubeconfig, []byte(content), 0o600))
		for _, path := range []string{kubeconfig, link, folder} {
			_, stderr := call(t, 1, "", "fake-cluster", "--kubeconfig-out", path)
			require.Contains(t, stderr, "exists")
		}
		require.Equal(t, content, string(testenv.Must(os.ReadFile(kubeconfig))(t)))
	}

	require.NoError(t, os.WriteFile(kubeconfig, []byte(written), 0o600)) // as a killed run leaves it
	serve(t, kubeconfig, written)
}

func TestFakeClusterWithKarpenterGivesANodePoolNodes(t *testing.T) {
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	serve(t, kubeconfig, "", "--karpenter")
	const manifest = `{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: a}, spec: {replicas: 1,
		template: {spec: {expireAfter: 1h, requirements: [], nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}}}}}`
	call(t, 0, manifest, "apply", "-f", "-", "--kubeconfig", kubeconfig)
	nodes := kubernetes.NewForConfigOrDie(testenv.Must(clientcmd.BuildConfigFromFlags("", kubeconfig))(t)).CoreV1().Nodes()
	testenv.Eventually(t, func() error {
		up := testenv.Must(nodes.List(t.Context(), metav1.ListOptions{LabelSelector: "karpenter.sh/initialized"}))(t)
		return testenv.Want(len(up.Items), 1)
	})

	stdout, _ := call(t, 3, strings.Replace(manifest, "1h", "2h", 1),
		"plan", "-f", "-", "--kubeconfig", kubeconfig)
	require.Regexp(t, `^NodePool/a configured\n.*\n  ReplacesNodes: replaces 1 of 1 nodes`, stdout)
}
