package nodepool

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
	"github.com/ironpool-dev/ironpool/internal/server/ec2"
	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
)

func withDerivedClasses(t *testing.T) cluster {
	c := onOpenShift(t, simulate.KarpenterOptions{})
	require.NoError(t, c.ApplyFile(c.ctx, "examples/nodepool/derived-classes.yaml"))
	c.start(Options{Region: controlplane.Region})
	return c
}

func (c cluster) classes() dynamic.ResourceInterface {
	return dynamic.NewForConfigOrDie(c.Config).Resource(decision.Classes)
}

func (c cluster) classOf(poolName string) *unstructured.Unstructured {
	return testenv.Must(c.classes().Get(c.ctx, decision.ClassOfNodePool(c.nodePool(poolName)), metav1.GetOptions{}))(c)
}

func (c cluster) patchClass(className, patch string) {
	testenv.Must(c.classes().Patch(c.ctx, className, types.MergePatchType, []byte(patch), metav1.PatchOptions{}))(c)
}

func (c cluster) awaitClassGone(className string) {
	c.Helper()
	testenv.Eventually(c, func() error { return testenv.Gone(c.classes().Get(c.ctx, className, metav1.GetOptions{})) })
}

// awaitImage waits until a pool has claims and all have an image. Karpenter writes it some time after it makes a claim.
func (c cluster) awaitImage(poolName, image string) {
	c.Helper()
	testenv.Eventually(c, func() error {
		var images []string
		for _, claim := range c.claims(poolName) {
			images = append(images, claim.Status.ImageID)
		}
		return testenv.Want(slices.Compact(images), []string{image})
	})
}

func TestDerivedClasses(t *testing.T) {
	t.Parallel()
	c := withDerivedClasses(t)
	c.parallel("moving", testMoveByDerivedClass)
	c.parallel("following", testDerivedClassFollowsItsBase)
	c.parallel("stranger", testAStrangersClassIsLeftAlone)
	c.parallel("mismatch", testMachineConfigPoolMustBeOnTheStream)
	c.parallel("late", testABaseThatComesAfterItsPool)
	c.parallel(strings.Repeat("long.", 12)+"arm", testLongNameAndARM)
}

func testMoveByDerivedClass(c cluster, p string) {
	c.apply(controlplane.BaseClass(p))
	c.create(asking("rhel-9", controlplane.EC2Pool(p, p, 2)))
	c.awaitEffect(p, "True", "AsExpected", "")
	old := c.classOf(p)

	report := c.replacesNodes(p, func() {
		c.patch(p, `{"spec":{"osImageStream":{"name":"rhel-10"},"disruption":{"budgets":[{"nodes":"0"}]}}}`)
		c.awaitEffect(p, "False", "RollingOut", "2 of 2")
		require.EqualValues(c, 2, *c.pool(p).Status.OutdatedNodes)
		time.Sleep(classGrace)
		testenv.Must(c.classes().Get(c.ctx, old.GetName(), metav1.GetOptions{}))(c) // its claims still use it
		c.patch(p, `{"spec":{"disruption":{"budgets":[{"nodes":"100%"}]}}}`)
	})
	require.Equal(c, simulate.OSImageRHEL9, report.Before[0].OSImage)
	require.Equal(c, simulate.OSImageRHEL10, report.After[0].OSImage)
	c.awaitImage(p, rhel(10, 1))
	c.awaitEffect(p, "True", "AsExpected", "")
	c.awaitClassGone(old.GetName())

	c.keepsNodes(p, func() {
		c.setConfig(p, "kind: A")
		c.patch(p, fmt.Sprintf(`{"spec":{"osImageStream":null,"config":[{"name":%q}]}}`, p))
		c.awaitEffect(p, "False", "ConfigNotDelivered", "")
	})
	last := c.classOf(p)
	require.NoError(c, c.pools.Delete(c.ctx, p, metav1.DeleteOptions{}))
	c.awaitClassGone(last.GetName())
	require.Empty(c, c.claims(p))
}

func testDerivedClassFollowsItsBase(c cluster, p string) {
	c.apply(controlplane.BaseClass(p))
	c.create(controlplane.EC2Pool(p, p, 1))
	c.awaitEffect(p, "True", "AsExpected", "")
	c.replacesNodes(p, func() { c.patchClass(p, `{"spec":{"tags":{"team":"blue"},"detailedMonitoring":true}}`) })
	testenv.RequireContains(
		c,
		c.classOf(p).Object["spec"],
		map[string]any{"detailedMonitoring": true, "role": "worker", "userData": simulate.IgnitionStub("worker-10")},
	)

	c.keepsNodes(p, func() {
		c.patchClass(p, fmt.Sprintf(`{"spec":{"userData":"unused","amiSelectorTerms":[{"id":%q}]}}`, rhel(9, 7)))
		c.resync(p)
		require.NoError(c, c.classes().Delete(c.ctx, p, metav1.DeleteOptions{}))
		c.awaitInvalid(p, "is gone")
	})
}

func testAStrangersClassIsLeftAlone(c cluster, p string) {
	c.apply(controlplane.BaseClass(p))
	c.create(controlplane.EC2Pool(p, p, 0))
	c.awaitReady(p)
	derived := c.classOf(p)
	copied := &unstructured.Unstructured{Object: map[string]any{"spec": derived.Object["spec"]}}
	copied.SetGroupVersionKind(ec2.Kind)
	copied.SetName("a-users-copy")
	copied.SetAnnotations(derived.GetAnnotations())
	testenv.Must(c.classes().Create(c.ctx, copied, metav1.CreateOptions{}))(c)
	require.NoError(c, c.pools.Delete(c.ctx, p, metav1.DeleteOptions{}))
	c.awaitGone(p)
	c.awaitClassGone(derived.GetName())

	c.apply(controlplane.PlainClass(derived.GetName(), rhel(9, 5)))
	c.create(controlplane.EC2Pool(p, p, 0))
	c.awaitCondition(p, "Ready", "False", "NameConflict", derived.GetName())
	time.Sleep(classGrace)
	require.EqualValues(c, 1, testenv.Must(c.classes().Get(c.ctx, derived.GetName(), metav1.GetOptions{}))(c).GetGeneration())
	testenv.Must(c.classes().Get(c.ctx, copied.GetName(), metav1.GetOptions{}))(c)
	require.NoError(c, c.classes().Delete(c.ctx, derived.GetName(), metav1.DeleteOptions{}))
	c.awaitReady(p)
}

func testMachineConfigPoolMustBeOnTheStream(c cluster, p string) {
	c.apply(controlplane.BaseClass(p))
	c.create(asking("rhel-9", controlplane.EC2Pool(p, p, 1)))
	c.awaitEffect(p, "True", "AsExpected", "")
	c.apply(controlplane.MachineConfigPool("inheriting", ""))
	names := func(list string) {
		c.patchClass(p, fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, karpenterv1beta1.AnnotationMachineConfigPools, list))
	}
	c.keepsNodes(p, func() {
		names("rhel-9=worker")
		c.patch(p, `{"spec":{"osImageStream":{"name":"rhel-10"}}}`)
		c.awaitInvalid(p, "names no MachineConfigPool for rhel-10")
		for list, cause := range map[string]string{
			"rhel-10=worker":             `MachineConfigPool "worker" is on rhel-9`,
			"rhel-10 = inheriting, ,":    `MachineConfigPool "inheriting" is on rhel-9`,
			"rhel-10=missing":            `no MachineConfigPool "missing"`,
			"rhel-10:worker-10":          "write entries such as",
			"rhel-10=worker,rhel-10=one": "twice",
		} {
			names(list)
			c.awaitInvalid(p, cause)
		}
		c.apply(controlplane.MachineConfigPool("unlisted", "rhel-10"))
		names("rhel-10=unlisted") // the role does not name its stub
		c.awaitCondition(p, "Ready", "False", "Unreadable", "unlisted-user-data-managed")
	})
}

func testABaseThatComesAfterItsPool(c cluster, p string) {
	c.create(controlplane.EC2Pool(p, p, 1))
	c.awaitCondition(p, "Ready", "False", "UnhealthyDependents", "NodeClass not found")
	c.awaitEffect(p, "False", "NoNodes", "no node has booted") // and the feature gate is not to blame
	c.patch(p, `{"spec":{"replicas":0}}`)
	c.awaitCondition(p, "Ready", "False", "UnhealthyDependents", "NodeClass not found")
	c.apply(controlplane.BaseClass(p))
	testenv.Eventually(c, func() error {
		return testenv.Want(decision.DerivedStream(decision.ClassOfNodePool(c.nodePool(p)), p), "rhel-10")
	})
}

func testLongNameAndARM(c cluster, p string) {
	c.apply(controlplane.BaseClass(p))
	pool := controlplane.EC2Pool("arm", p, 1)
	pool.Spec.Template.Spec.Requirements[0].Values = []string{"c-1x-arm64-linux"}
	c.create(pool)
	c.awaitEffect("arm", "True", "AsExpected", "")
	c.awaitImage("arm", simulate.AMI("rhel-10", "arm64", 1))
}

func TestAnUpgradeReplacesDerivedNodesOnce(t *testing.T) {
	t.Parallel()
	c, p := withDerivedClasses(t), "p"
	c.apply(controlplane.BaseClass(p))
	c.create(asking("rhel-9", controlplane.EC2Pool(p, p, 2)))
	c.awaitEffect(p, "True", "AsExpected", "")
	c.keepsNodes(p, func() {
		c.setHistory(`{state: Partial, version: 5.0.2}, {state: Completed, version: 5.0.1}`)
		c.patch(p, `{"spec":{"osImageStream":null}}`)
		c.awaitReady(p)
		c.apply(controlplane.BootImages(decision.BootImagesNamespace, "5.0.2", 2))
		c.resync(p)
		c.apply(controlplane.Stub("worker", strings.Replace(simulate.IgnitionStub("worker"), "3.4.0", "3.5.0", 1)))
		c.resync(p)
	})
	report := c.replacesNodes(p, func() { c.setHistory(`{state: Completed, version: 5.0.2}, {state: Completed, version: 5.0.1}`) })
	require.Equal(t, simulate.OSImageRHEL9, report.After[0].OSImage)
	c.awaitImage(p, rhel(9, 2))
	require.Contains(t, c.classOf(p).Object["spec"].(map[string]any)["userData"], "3.5.0")
	c.awaitRelease(p, "5.0.2")

	c.replacesNodes(p, func() { c.apply(controlplane.BootImages(namespace, "5.0.2", 3)) })
	c.awaitImage(p, rhel(9, 3)) // Boot images in our namespace come first.
}

func TestDerivingSaysWhatItLacks(t *testing.T) {
	t.Parallel()
	c, p := withoutKarpenter(t), "p"
	require.NoError(t, c.BecomeOpenShift(c.ctx))
	c.apply(controlplane.BaseClass(p))
	stop := c.start(Options{})
	c.create(controlplane.EC2Pool(p, p, 1))
	c.awaitInvalid(p, "--region")
	stop()

	c.start(Options{Region: controlplane.Region})
	c.awaitCondition(p, "Ready", "False", "Unreadable", "derived-classes.yaml")
	require.NoError(t, testenv.Gone(c.kc.NodePools().Get(c.ctx, p, metav1.GetOptions{})))
	require.NoError(t, c.ApplyFile(c.ctx, "examples/nodepool/derived-classes.yaml"))
	c.awaitRendered(p)
}

// This is about the stand-in: if an image alone moved a machine, the tests above would prove less.
func TestAnImageAloneDoesNotMoveAMachine(t *testing.T) {
	t.Parallel()
	c, p := onOpenShift(t, simulate.KarpenterOptions{}), "p"
	c.start(Options{})
	c.apply(controlplane.PlainClass(p, rhel(10, 1)))
	c.patchClass(p, fmt.Sprintf(`{"spec":{"userData":%q}}`, simulate.IgnitionStub("worker")))
	c.create(controlplane.EC2Pool(p, p, 1))
	c.awaitStream(p, "rhel-9")
}
