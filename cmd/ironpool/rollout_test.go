package main

import (
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

func TestImportAuditAndRolloutOnACluster(t *testing.T) {
	cluster(t)
	_, stderr := call(t, 1, "", "audit", "--image-id", "ami-1")
	require.Contains(t, stderr, "no NodePool")
	client := testenv.Must(karpenter.NewForConfig(shared.Plane(t).Config))(t)
	rendered := testenv.Must(karpenter.Render(controlplane.StaticPool("plain", 1), karpenter.Machine{}))(t)
	testenv.Must(karpenter.Apply(t.Context(), client.NodePools(), rendered, nil, "test"))(t)
	testenv.Eventually(t, func() error {
		claims := testenv.Must(client.NodeClaims().List(t.Context(), metav1.ListOptions{}))(t).Items
		return testenv.Want(len(claims) == 1 && claims[0].StatusConditions().IsTrue("Initialized"), true)
	})

	stdout, stderr := call(t, 0, "", "import", "-o", "json")
	require.Contains(t, stderr, "deleting it leaves its NodePool and nodes")
	require.Equal(t, map[string]string{karpenterv1beta1.AnnotationAdopt: "true", karpenterv1beta1.AnnotationOnDelete: "release"},
		testenv.Decode[unstructured.Unstructured](t, stdout).GetAnnotations())
	stdout, _ = call(t, 1, "", "audit", "--image-name", "amazon/*-fips-*")
	require.Contains(t, stdout, "FAIL  plain")
	_, stderr = call(t, 1, "", "rollout", "plain", "--drift-timeout", "1s")
	require.Contains(t, stderr, "no node has drifted")

	const relabel = `{"spec":{"template":{"metadata":{"labels":{"karpenter.hypershift.openshift.io/os-stream":"rhel-10"}}}}}`
	testenv.Must(client.NodePools().Patch(t.Context(), "plain", types.MergePatchType, []byte(relabel), metav1.PatchOptions{}))(t)
	stdout, stderr = call(t, 0, "", "rollout", "plain", "--require-newer")
	require.Regexp(t, `before .* 9\.6.*\nafter .* 10\.2`, stdout)
	require.Contains(t, stderr, "1 of 1 old nodes gone")
}
