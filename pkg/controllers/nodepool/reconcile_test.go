package nodepool

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

// This is the controller's whole story, so it gets a real server where there is one.
func TestWithRealKarpenter(t *testing.T) {
	t.Parallel()
	start := testplane.Start
	if testplane.HasReal {
		start = testplane.StartReal
	}
	c := withCRDs(t, start(t)).withKarpenter()
	c.start(Options{Release: "5.0.1"})
	c.parallel("life", testLife)
	c.parallel("foreign", testForeign)
	c.parallel("adopted", testAdoptionWithAnotherTemplate)
	c.parallel("orphaned", testOrphaning)
	c.parallel("foreground", testForegroundDeletion)
	c.parallel("guarded", testPolicy)
	c.parallel("moving", testMoveToRHEL10)
	c.parallel("steady", testHarmlessChanges)
	c.parallel("invalid", testInvalidConfig)
}

func testLife(c cluster, p string) {
	c.create(controlplane.StaticPool(p, 2))
	c.awaitReady(p)
	c.awaitNodes(p, 2)
	testenv.Eventually(c, func() error { return testenv.Want(ptr.Deref(c.pool(p).Status.Nodes, 0), 2) })
	pool, nodePool := c.pool(p), c.nodePool(p)
	require.Contains(c, pool.Finalizers, karpenterv1beta1.Finalizer)
	require.True(c, metav1.IsControlledBy(nodePool, pool))
	require.Contains(c, pool.Status.Resources, corev1.ResourceCPU)
	require.NoError(c, c.hasCondition(p, "NodeClassReady", "True", "NodeClassReady", ""))

	scale := testenv.Must(c.pools.GetScale(c.ctx, p, metav1.GetOptions{}))(c)
	scale.Spec.Replicas, scale.ResourceVersion = 1, ""
	testenv.Must(c.pools.UpdateScale(c.ctx, p, scale, metav1.UpdateOptions{}))(c)
	c.awaitNodes(p, 1)

	// The pool's generation now runs ahead of the NodePool's.
	c.patch(p, `{"spec":{"osImageStream":{"name":"rhel-10"}}}`)
	c.awaitReady(p)
	pool = c.pool(p)
	require.Greater(c, pool.Generation, c.nodePool(p).Generation)
	require.Equal(c, pool.Generation, pool.Status.ObservedGeneration)
	for _, condition := range pool.Status.Conditions {
		require.Equal(c, pool.Generation, condition.ObservedGeneration, condition.Type)
	}

	c.patch(p, `{"spec":{"template":{"spec":{"nodeClassRef":{"name":"missing"}}}}}`)
	c.awaitCondition(p, "Ready", "False", "UnhealthyDependents", "NodeClassReady=False (NodeClass not found on cluster)")

	require.NoError(c, c.pools.Delete(c.ctx, p, metav1.DeleteOptions{}))
	c.awaitGone(p)
	require.Empty(c, c.claims(p))
	require.NoError(c, testenv.Gone(c.kc.NodePools().Get(c.ctx, p, metav1.GetOptions{})))
	testenv.Eventually(c, func() error { return testenv.Want(len(c.tokens(p)), 0) })
}

func testForeign(c cluster, p string) {
	c.createForeign(controlplane.StaticPool(p, 1))
	c.keepsNodes(p, func() {
		c.create(controlplane.StaticPool(p, 3))
		c.awaitCondition(p, "Ready", "False", karpenterv1beta1.ReasonNameConflict, "to adopt it")
		require.NoError(c, c.pools.Delete(c.ctx, p, metav1.DeleteOptions{}))
		c.awaitGone(p)
	})
	require.Empty(c, c.nodePool(p).OwnerReferences)

	// The policy leaves it alone too.
	c.awaitPolicy()
	testenv.Must(c.kc.NodePools().Patch(c.ctx, p, types.MergePatchType, []byte(`{"spec":{"replicas":0}}`), metav1.PatchOptions{}))(c)
	require.NoError(c, c.scaleNodePool(p))
	require.NoError(c, c.kc.NodePools().Delete(c.ctx, p, metav1.DeleteOptions{}))
}

func testAdoptionWithAnotherTemplate(c cluster, p string) {
	foreign := controlplane.StaticPool(p, 1)
	foreign.Spec.Template.Spec.TerminationGracePeriod = "1h"
	foreign.Spec.Template.Metadata.Annotations = map[string]string{"left": "over"}
	c.createForeign(foreign)
	report := c.replacesNodes(p, func() { c.create(adopting(controlplane.StaticPool(p, 1))) })
	require.Equal(c, simulate.OSImageRHEL9, report.After[0].OSImage, "an adopted pool stays on RHEL 9")
	require.NoError(c, c.isAsRendered(p))
}

func (c cluster) isAsRendered(p string) error {
	live, err := c.kc.NodePools().Get(c.ctx, p, metav1.GetOptions{})
	if err != nil {
		return err
	}
	return testenv.Want(live.Spec, testenv.Must(karpenter.ToNodePool(c.pool(p), karpenter.MachineOf(live)))(c).Spec)
}

func testOrphaning(c cluster, p string) {
	pool := controlplane.StaticPool(p, 1)
	pool.Annotations = map[string]string{karpenterv1beta1.AnnotationAdopt: "true"}
	c.create(pool)
	c.awaitReady(p)
	c.awaitPolicy()
	c.keepsNodes(p, func() {
		require.NoError(c, c.pools.Delete(c.ctx, p, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationOrphan)}))
		c.awaitGone(p)
	})
	require.Empty(c, c.nodePool(p).OwnerReferences)
}

func testForegroundDeletion(c cluster, p string) {
	c.create(controlplane.StaticPool(p, 1))
	c.awaitNodes(p, 1)
	c.awaitPolicy()
	require.NoError(c, c.pools.Delete(c.ctx, p, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationForeground)}))
	c.awaitGone(p)
	require.Empty(c, c.claims(p))
}

func TestRefusalAndRepair(t *testing.T) {
	t.Parallel()
	c, p := withoutKarpenter(t), "p"
	c.start(Options{NoAdmissionPolicy: true})
	c.create(controlplane.StaticPool(p, 1))
	c.awaitRendered(p)

	for _, edit := range []string{
		`{"spec":{"limits":{"nodes":"3"},"template":{"spec":{"taints":[{"key":"a","effect":"NoSchedule"}]}}}}`,
		`{"spec":{"replicas":7,"disruption":{"budgets":[]}}}`,
		`{"metadata":{"managedFields":[{}]},"spec":{"limits":{"nodes":"3"}}}`,
	} {
		testenv.Must(c.kc.NodePools().Patch(c.ctx, p, types.MergePatchType, []byte(edit), metav1.PatchOptions{}))(t)
		testenv.Eventually(t, func() error { return c.isAsRendered(p) })
	}
	require.NoError(t, c.kc.NodePools().Delete(c.ctx, p, metav1.DeleteOptions{}))
	testenv.Eventually(t, func() error { return c.isAsRendered(p) })

	// Karpenter lets no pool change between static and dynamic.
	c.createForeign(controlplane.StaticPool("refused", 1))
	dynamic := controlplane.StaticPool("refused", 1)
	dynamic.Spec.Replicas, dynamic.Annotations = nil, map[string]string{karpenterv1beta1.AnnotationAdopt: "true"}
	c.create(dynamic)
	c.awaitCondition("refused", "Ready", "False", karpenterv1beta1.ReasonNodePoolRefused, "Cannot transition NodePool")
	testenv.Eventually(t, func() error {
		events := testenv.Must(c.kube.CoreV1().Events("").List(c.ctx, metav1.ListOptions{FieldSelector: "reason=NodePoolRefused"}))(t).Items
		return testenv.Want(len(events) > 0 && strings.Contains(events[0].Message, "Cannot transition NodePool"), true)
	})

	// The finalizer waits for the last claim.
	require.NoError(t,
		c.Apply(c.ctx, fmt.Sprintf(`{apiVersion: karpenter.sh/v1, kind: NodeClaim, metadata: {name: last, finalizers: [example.test/drain], labels: {karpenter.sh/nodepool: %s}},
		spec: {requirements: [], nodeClassRef: {group: g, kind: K, name: c}}}`, p)),
	)
	require.NoError(t, c.pools.Delete(c.ctx, p, metav1.DeleteOptions{}))
	c.awaitCondition(p, "Ready", "False", karpenterv1beta1.ReasonDeleting, "")
	_, err := c.kc.NodePools().Get(c.ctx, p, metav1.GetOptions{})
	require.True(t, apierrors.IsNotFound(err), "%v", err)
	c.patch(p, `{"spec":{"replicas":2}}`) // a verdict on this is from after the NodePool went
	c.awaitCondition(p, "Ready", "False", karpenterv1beta1.ReasonDeleting, "")
	// The controller may have given the claim an owner, and this server has no garbage collector to act on that.
	require.NoError(t, c.kc.NodeClaims().Delete(c.ctx, "last", metav1.DeleteOptions{}))
	testenv.Must(c.kc.NodeClaims().Patch(c.ctx, "last", types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{}))(t)
	c.awaitGone(p)
}
