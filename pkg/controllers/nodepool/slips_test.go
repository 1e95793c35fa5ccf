package nodepool

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
	"github.com/ironpool-dev/ironpool/internal/fleet/drift"
	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
)

func TestASlipCostsNoNode(t *testing.T) {
	t.Parallel()
	c, p := withDerivedClasses(t), "p"
	c.apply(controlplane.BootImages(namespace, "5.0.1", 2))
	c.apply(controlplane.BaseClass(p))
	c.create(controlplane.EC2Pool(p, p, 2))
	c.awaitEffect(p, "True", "AsExpected", "")
	annotate := func(key, value string) {
		c.patchClass(p, fmt.Sprintf(`{"metadata":{"annotations":{%q:%s}}}`, key, value))
	}
	removeImages := func() {
		require.NoError(t, c.kube.CoreV1().ConfigMaps(namespace).Delete(c.ctx, decision.BootImagesName, metav1.DeleteOptions{}))
		c.awaitInvalid(p, karpenterv1beta1.AnnotationBootImages)
	}

	c.keepsNodes(p, func() {
		annotate(karpenterv1beta1.AnnotationMachineConfigPools, "null")
		c.awaitInvalid(p, "has lost its annotation")
		c.apply(controlplane.BaseClass(p))
		c.awaitReady(p)

		removeImages()
		c.apply(controlplane.BootImages(namespace, "5.0.1", 2))
		c.awaitReady(p)
	})

	removeImages()
	c.replacesNodes(p, func() { annotate(karpenterv1beta1.AnnotationBootImages, `"cluster"`) })
	c.awaitImage(p, rhel(10, 1))
}

// Karpenter collects the marked claims before it reads the budgets, so a budget that returns as a mark goes can cost that node.
func TestABudgetReturnsOnlyAWhileAfterAnUndo(t *testing.T) {
	t.Parallel()
	c, p := onOpenShift(t, simulate.KarpenterOptions{}), "p"
	c.start(Options{NoAdmissionPolicy: true})
	c.create(controlplane.StaticPool(p, 1))
	nodes := c.awaitNodes(p, 1)

	undone := c.markAndUndo(p)
	c.awaitBudget(p, "100%")
	require.GreaterOrEqual(t, time.Since(undone), 5*time.Second)
	require.Equal(t, nodes, c.awaitSettled(p))
}

// A new controller cannot know when the marks went, so it waits the whole while.
func TestARestartDoesNotHurryABudgetBack(t *testing.T) {
	t.Parallel()
	c, p := onOpenShift(t, simulate.KarpenterOptions{}), "p"
	options := Options{NoAdmissionPolicy: true}
	stop := c.start(options)
	c.create(controlplane.StaticPool(p, 1))
	nodes := c.awaitNodes(p, 1)
	c.markAndUndo(p)
	testenv.Eventually(t, func() error { return testenv.Want(drift.IsMarked(&c.claims(p)[0]), false) })
	stop()

	restarted := time.Now()
	c.start(options)
	c.awaitBudget(p, "100%")
	require.GreaterOrEqual(t, time.Since(restarted), 5*time.Second)
	require.Equal(t, nodes, c.awaitSettled(p))
}

// markAndUndo has Karpenter mark the pool's one claim under a budget of 0, and then takes the edit back and lifts the budget at once.
func (c cluster) markAndUndo(poolName string) (undone time.Time) {
	c.patch(poolName, `{"spec":{"disruption":{"budgets":[{"nodes":"0"}]},"template":{"spec":{"expireAfter":"100h"}}}}`)
	testenv.Eventually(c, func() error { return testenv.Want(drift.IsMarked(&c.claims(poolName)[0]), true) })
	undone = time.Now()
	c.patch(poolName, `{"spec":{"disruption":{"budgets":[{"nodes":"100%"}]},"template":{"spec":{"expireAfter":"720h"}}}}`)
	return undone
}

func (c cluster) awaitBudget(poolName, nodes string) {
	testenv.Eventually(c, func() error { return testenv.Want(c.nodePool(poolName).Spec.Disruption.Budgets[0].Nodes, nodes) })
}

func TestARestoreCostsNoNode(t *testing.T) {
	t.Parallel()
	c := onOpenShift(t, simulate.KarpenterOptions{BootKWOK: controlplane.BootByLabel})
	require.NoError(t, c.ApplyFile(c.ctx, "examples/nodepool/derived-classes.yaml"))
	options := Options{Region: controlplane.Region, NoAdmissionPolicy: true}
	stop := c.start(options)
	c.apply(controlplane.BaseClass("base"))
	c.adopt(controlplane.EC2Pool("derived", "base", 1), "")
	c.adopt(controlplane.StaticPool("other", 1), "metadata: {annotations: {}},")
	c.create(controlplane.EC2Pool("own", "base", 1))
	c.awaitEffect("own", "True", "AsExpected", "")
	stop()

	nodes := map[string][]types.UID{}
	for p, hasNodePool := range map[string]bool{"derived": false, "other": false, "own": true} {
		nodes[p] = c.awaitSettled(p)
		backup := c.pool(p)
		orphan := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationOrphan)}
		c.patch(p, `{"metadata":{"finalizers":null}}`)
		require.NoError(t, c.pools.Delete(c.ctx, p, orphan))
		c.awaitGone(p)
		if !hasNodePool {
			require.NoError(t, c.kc.NodePools().Delete(c.ctx, p, orphan))
			testenv.Eventually(t, func() error { return testenv.Gone(c.kc.NodePools().Get(c.ctx, p, metav1.GetOptions{})) })
		}
		c.create(&karpenterv1beta1.OpenshiftNodePool{ObjectMeta: metav1.ObjectMeta{Name: p, Annotations: backup.Annotations}, Spec: backup.Spec})
	}

	c.start(options)
	for p, before := range nodes {
		c.awaitEffect(p, "True", "AsExpected", "")
		require.True(t, metav1.IsControlledBy(c.nodePool(p), c.pool(p)))
		require.Equal(t, before, c.awaitSettled(p))
	}
}

func TestADeletedPoolTakesClaimsThatHaveNoOwner(t *testing.T) {
	t.Parallel()
	c := onOpenShift(t, simulate.KarpenterOptions{})
	options := Options{NoAdmissionPolicy: true}
	stop := c.start(options)
	c.create(controlplane.StaticPool("p", 1))
	c.awaitNodes("p", 1)
	stop()
	require.NoError(t, c.kc.NodePools().Delete(c.ctx, "p", metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationOrphan)}))
	testenv.Eventually(t, func() error { return testenv.Gone(c.kc.NodePools().Get(c.ctx, "p", metav1.GetOptions{})) })
	require.NoError(t, c.pools.Delete(c.ctx, "p", metav1.DeleteOptions{}))

	c.start(options)
	c.awaitGone("p")
	require.Empty(t, testenv.Must(c.kc.NodeClaims().List(c.ctx, metav1.ListOptions{}))(t).Items)
}

func TestMachinesThatNeverRegisterAreNamed(t *testing.T) {
	t.Parallel()
	c, p, address := onOpenShift(t, simulate.KarpenterOptions{NoCertificateApprover: true}), "p", testenv.FreeAddress(t)
	require.NoError(t, c.ApplyFile(c.ctx, "examples/nodepool/derived-classes.yaml"))
	c.apply(controlplane.BaseClass(p))
	c.create(controlplane.EC2Pool(p, p, 1))

	// This is all that kstatus needs to call the pool in progress.
	fresh := testenv.Must(dynamic.NewForConfigOrDie(c.Config).Resource(poolResource).Get(c.ctx, p, metav1.GetOptions{}))(t)
	require.Equal(t, map[string]any{"observedGeneration": int64(0)}, fresh.Object["status"])

	c.start(Options{Region: controlplane.Region, HealthAddress: address})
	c.awaitEffect(p, "False", "NoNodes", "nothing approves their certificates")

	c.patch(p, `{"spec":{"disruption":{"budgets":[{"nodes":"0"}]},"template":{"spec":{"expireAfter":"100h"}}}}`)
	testenv.AwaitPage(t, address+"/readyz", http.StatusOK, "ok")
	for _, series := range []string{
		`ironpool_pool_outdated_nodes{pool="p"} 1`, `ironpool_pool_rollout_blocked{pool="p"} 1`, `ironpool_pool_wrong_stream{pool="p"} 0`,
		`ironpool_pool_ready{pool="p"} 1`, `ironpool_queue_depth{queue="pools"} 0`,
	} {
		testenv.AwaitPage(t, address+"/metrics", http.StatusOK, series)
	}
}
