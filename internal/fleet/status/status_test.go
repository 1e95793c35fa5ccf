package status_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/ironpool-dev/ironpool/api/crds"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/fleet/status"
	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
	"github.com/ironpool-dev/ironpool/pkg/controllers/nodepool"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
)

func TestWaitNamesThePodThatKeepsANode(t *testing.T) {
	plane, ctx := testplane.Start(t), testenv.Context(t)
	require.NoError(t, crds.Install(ctx, plane.Config))
	require.NoError(t, plane.StartKarpenter(ctx, simulate.KarpenterOptions{}))
	plane.Go(func(ctx context.Context) error { return nodepool.Run(ctx, plane.Config, nodepool.Options{}) })
	pools := versioned.NewForConfigOrDie(plane.Config).KarpenterV1beta1().OpenshiftNodePools()
	core := kubernetes.NewForConfigOrDie(plane.Config).CoreV1()
	client := testenv.Must(status.NewForConfig(plane.Config))(t)

	testenv.Must(pools.Create(ctx, controlplane.StaticPool("p", 1), metav1.CreateOptions{}))(t)
	require.NoError(t, client.Wait(ctx, status.Selection{}, nil, nil))
	node := testenv.Must(core.Nodes().List(ctx, metav1.ListOptions{}))(t).Items[0].Name
	require.NoError(t, plane.Apply(ctx, fmt.Sprintf(`{apiVersion: v1, kind: Pod,
		metadata: {name: database, namespace: default, annotations: {karpenter.sh/do-not-disrupt: "true"}},
		spec: {nodeName: %s, containers: [{name: c, image: i}]}}`, node)))
	const outdate = `{"spec":{"template":{"metadata":{"labels":{"team":"blue"}}}}}`
	testenv.Must(pools.Patch(ctx, "p", types.MergePatchType, []byte(outdate), metav1.PatchOptions{}))(t)

	var said string
	require.NoError(t, client.Wait(ctx, status.Selection{}, func(waitingFor string) {
		if said == "" && strings.Contains(waitingFor, "eviction") {
			said = waitingFor
			require.NoError(t, core.Pods("default").Delete(ctx, "database", *metav1.NewDeleteOptions(0)))
		}
	}, nil))
	require.Regexp(t, `1 of 1 nodes are outdated; an eviction on .*do-not-disrupt.*default/database`, said)
}
