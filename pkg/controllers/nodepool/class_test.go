package nodepool

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
	"github.com/ironpool-dev/ironpool/pkg/rollout"
)

// The tests here are of pools whose class decides what boots.

func hosted(poolName, className string, replicas int64) *karpenterv1beta1.OpenshiftNodePool {
	pool := controlplane.EC2Pool(poolName, className, replicas)
	class := &pool.Spec.Template.Spec.NodeClassRef
	class.Group, class.Kind = karpenterv1beta1.GroupName, karpenterv1beta1.KindOpenshiftEC2NodeClass
	return pool
}

func rhel(major, build int) string { return simulate.AMI(fmt.Sprint("rhel-", major), "amd64", build) }

func TestTheClassDecides(t *testing.T) {
	t.Parallel()
	c := onOpenShift(t, simulate.KarpenterOptions{})
	c.start(Options{})
	c.parallel("hosted", func(c cluster, p string) { testAskingChangesNoNode(c, hosted(p, p, 2)) })
	c.parallel("plain", func(c cluster, p string) { testAskingChangesNoNode(c, controlplane.EC2Pool(p, p, 1)) })
	c.parallel("ignored", testNodesThatIgnoreTheLabel)
	c.parallel("unheeded", testAMoveThatNoMachineHeeds)
}

func testAskingChangesNoNode(c cluster, pool *karpenterv1beta1.OpenshiftNodePool) {
	p := pool.Name
	c.apply(controlplane.PlainClass(p, rhel(9, 1)))
	c.create(pool)
	c.awaitEffect(p, "True", "AsExpected", "")
	c.awaitStream(p, "rhel-9")
	require.Zero(c, karpenter.MachineOf(c.nodePool(p)))

	c.keepsNodes(p, func() {
		c.patch(p, `{"spec":{"osImageStream":{"name":"rhel-10"}}}`)
		c.awaitEffect(p, "False", "ClassDecides", "runs rhel-9, not rhel-10")
		status := c.pool(p).Status
		require.Equal(c, "5.0.1", status.Release)
		require.EqualValues(c, 0, *status.OutdatedNodes)
		token := testenv.Must(c.kube.CoreV1().Secrets(namespace).Get(c.ctx, tokenName(p, status.ConfigHash), metav1.GetOptions{}))(c)
		require.Equal(c, "rhel-10", string(token.Data["os-stream"]))

		c.patch(p, fmt.Sprintf(`{"spec":{"config":[{"name":%q}]}}`, p))
		c.awaitInvalid(p, "not found")
		c.awaitReady(p)
		c.setConfig(p, "kind: A")
		c.awaitEffect(p, "False", "ClassDecides", "nothing delivers spec.config")
	})

	// Only the class moves the nodes, and a rollout knows whether that gave what was asked for.
	_, err := c.rollOut(p, func() { c.apply(controlplane.PlainClass(p, rhel(9, 2))) })
	require.ErrorIs(c, err, rollout.ErrWrongStream)
	c.replacesNodes(p, func() { c.apply(controlplane.PlainClass(p, rhel(10, 2))) })
	c.awaitEffect(p, "False", "ConfigNotDelivered", "")
	c.awaitStream(p, "rhel-10")
}

// A new pool gets rhel-10, but the machines of its KWOKNodeClass boot RHEL 9 whatever they are told.
func testNodesThatIgnoreTheLabel(c cluster, p string) {
	c.create(controlplane.StaticPool(p, 2))
	c.awaitEffect(p, "False", "WrongStream", "runs rhel-9, not rhel-10")
	c.awaitStream(p, "rhel-9")
	c.keepsNodes(p, func() { c.resync(p) })
	require.Equal(c, "rhel-10", karpenter.MachineOf(c.nodePool(p)).Stream)
}

func testAMoveThatNoMachineHeeds(c cluster, p string) {
	c.create(asking("rhel-9", controlplane.StaticPool(p, 1)))
	c.awaitEffect(p, "True", "AsExpected", "")
	_, err := c.rollOut(p, func() { c.patch(p, `{"spec":{"osImageStream":{"name":"rhel-10"}}}`) })
	require.ErrorIs(c, err, rollout.ErrWrongStream)
	c.awaitEffect(p, "False", "WrongStream", "")
}

func TestAHostedUpgradeReplacesNodesOnce(t *testing.T) {
	t.Parallel()
	c, p := onOpenShift(t, simulate.KarpenterOptions{}), "p"
	c.start(Options{})
	c.setHistory("") // a new cluster, whose release is not known
	c.apply(controlplane.PlainClass(p, rhel(9, 1)))
	c.create(asking("rhel-9", hosted(p, p, 1)))
	c.awaitEffect(p, "True", "AsExpected", "")

	c.setHistory(`{state: Completed, version: 5.0.1}`)
	c.replacesNodes(p, func() {
		c.setHistory(`{state: Partial, version: 5.0.2}, {state: Completed, version: 5.0.1}`)
		c.apply(controlplane.PlainClass(p, rhel(9, 2))) // HyperShift's own doing
	})
	c.keepsNodes(p, func() {
		c.setHistory(`{state: Completed, version: 5.0.2}, {state: Completed, version: 5.0.1}`)
		c.awaitRelease(p, "5.0.2")
	})
}

func (c cluster) awaitRelease(poolName, release string) {
	c.Helper()
	testenv.Eventually(c, func() error { return testenv.Want(c.pool(poolName).Status.Release, release) })
}

func TestOKD(t *testing.T) {
	t.Parallel()
	c := onOpenShift(t, simulate.KarpenterOptions{BootKWOK: func(*karpv1.NodeClaim) string { return simulate.OSImageCentOS10 }})
	c.setHistory(`{state: Completed, version: 5.0.0-okd-scos.1}`)
	c.start(Options{})
	c.apply(controlplane.PlainClass("plain", simulate.AMI("centos-10", "amd64", 1)))
	for _, pool := range []*karpenterv1beta1.OpenshiftNodePool{controlplane.StaticPool("other", 1), controlplane.EC2Pool("plain", "plain", 1)} {
		c.create(pool)
		c.awaitEffect(pool.Name, "True", "AsExpected", "")
		c.awaitStream(pool.Name, "centos-10")
		c.awaitCondition(pool.Name, "ValidMachineConfig", "True", "AsExpected", "")
	}
}
