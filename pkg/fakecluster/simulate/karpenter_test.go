package simulate_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/controllers/nodepool"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
	"github.com/ironpool-dev/ironpool/pkg/rollout"
)

func TestPoolGetsNodesAndRollsOutWithNoBinary(t *testing.T) {
	cluster := fakecluster.Start(t, fakecluster.Options{
		CRDs:              simulate.KarpenterCRDs(),
		Objects:           []runtime.Object{simulate.NodeClass("nine", "rhel-9"), simulate.NodeClass("ten", "rhel-10")},
		GarbageCollection: true,
	})
	ctx := testenv.Context(t)
	testenv.Background(t, func(ctx context.Context) error {
		return simulate.RunKarpenter(ctx, cluster.Config(), simulate.KarpenterOptions{PollPeriod: 500 * time.Millisecond})
	})
	testenv.Background(t, func(ctx context.Context) error {
		return nodepool.Run(ctx, cluster.Config(), nodepool.Options{Release: "5.0.0"})
	})

	pools := versioned.NewForConfigOrDie(cluster.Config()).KarpenterV1beta1().OpenshiftNodePools()
	pool := fixture.Pool("general")
	pool.Spec.Replicas = new(int64(2))
	pool.Spec.Disruption.Budgets = []karpenterv1beta1.Budget{{Nodes: "100%"}}
	pool.Spec.Template.Spec.NodeClassRef = karpenterv1beta1.NodeClassReference{Group: "karpenter.k8s.aws", Kind: "EC2NodeClass", Name: "nine"}
	testenv.Must(pools.Create(ctx, pool, metav1.CreateOptions{}))(t)
	clients := rollout.Clients{
		Karpenter: testenv.Must(karpenter.NewForConfig(cluster.Config()))(t),
		Core:      kubernetes.NewForConfigOrDie(cluster.Config()).CoreV1(),
	}
	running := func(osImage string) func() error {
		return func() error {
			var images []string
			for _, node := range testenv.Must(clients.Core.Nodes().List(ctx, metav1.ListOptions{LabelSelector: "karpenter.sh/initialized"}))(t).Items {
				images = append(images, node.Status.NodeInfo.OSImage)
			}
			return testenv.Want(images, []string{osImage, osImage})
		}
	}
	testenv.Eventually(t, running(simulate.OSImageRHEL9))

	before := testenv.Must(rollout.Record(ctx, clients, "general"))(t)
	toTen := []byte(`{"spec":{"template":{"spec":{"nodeClassRef":{"name":"ten"}}}}}`)
	testenv.Must(pools.Patch(ctx, "general", types.MergePatchType, toTen, metav1.PatchOptions{}))(t)
	testenv.Must(rollout.Wait(ctx, clients, before, rollout.Options{}))(t)
	testenv.Eventually(t, running(simulate.OSImageRHEL10))

	require.NoError(t, pools.Delete(ctx, "general", metav1.DeleteOptions{}))
	testenv.Eventually(t, func() error {
		return testenv.Want(len(testenv.Must(clients.Core.Nodes().List(ctx, metav1.ListOptions{}))(t).Items), 0)
	})
}
