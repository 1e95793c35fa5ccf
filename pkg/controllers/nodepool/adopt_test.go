package nodepool

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/sdk/marks"
	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

// nodePoolManifest is a NodePool as a chart writes it, with empty maps and lists that count in Karpenter's hash.
func nodePoolManifest(pool *karpenterv1beta1.OpenshiftNodePool, metadata string) string {
	class := pool.Spec.Template.Spec.NodeClassRef
	if class.Kind == karpenterv1beta1.KindOpenshiftEC2NodeClass {
		class.Group, class.Kind = marks.EC2Group, marks.EC2Kind
	}
	return fmt.Sprintf(`{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: %s}, spec: {
		replicas: %d, limits: {nodes: 1000}, disruption: {consolidateAfter: 0s, budgets: [{nodes: "100%%"}]},
		template: {%s spec: {
			taints: [], nodeClassRef: {group: %s, kind: %s, name: %s},
			requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [c-1x-amd64-linux]}]}}}}`,
		pool.Name, *pool.Spec.Replicas, metadata, class.Group, class.Kind, class.Name)
}

// applyAsGitOps applies with no force, so another owner of a changed field is a conflict.
func (c cluster) applyAsGitOps(poolName, manifest string) error {
	_, err := c.kc.NodePools().Patch(c.ctx, poolName, types.ApplyPatchType, []byte(manifest), metav1.PatchOptions{FieldManager: "gitops"})
	return err
}

// adopt puts a pool over a running NodePool of the same template, and checks that no node is replaced.
func (c cluster) adopt(pool *karpenterv1beta1.OpenshiftNodePool, metadata string) {
	require.NoError(c, c.applyAsGitOps(pool.Name, nodePoolManifest(pool, metadata)))
	c.keepsNodes(pool.Name, func() {
		c.create(adopting(pool))
		c.awaitEffect(pool.Name, "True", "AsExpected", "")
		c.resync(pool.Name)
	})
	require.True(c, metav1.IsControlledBy(c.nodePool(pool.Name), c.pool(pool.Name)))
}

func TestAdoption(t *testing.T) {
	t.Parallel()
	c := onOpenShift(t, simulate.KarpenterOptions{BootKWOK: controlplane.BootByLabel})
	require.NoError(t, c.ApplyFile(c.ctx, "examples/nodepool/derived-classes.yaml"))
	c.start(Options{Region: controlplane.Region, NoAdmissionPolicy: true})
	c.apply(controlplane.PlainClass("plain", rhel(9, 1)))
	c.apply(controlplane.BaseClass("base"))
	const toRHEL10 = `{"spec":{"osImageStream":{"name":"rhel-10"}}}`

	c.parallel("hosted", func(c cluster, p string) {
		c.adopt(hosted(p, "plain", 1), "metadata: {labels: {}, annotations: {}},")
		c.keepsNodes(p, func() {
			c.patch(p, `{"spec":{"template":{"spec":{"requirements":[]}}}}`) // wider, so no node drifts
			c.awaitReady(p)
		})
		c.replacesNodes(p, func() { c.patch(p, `{"spec":{"template":{"spec":{"expireAfter":"100h"}}}}`) })
		require.Equal(c, map[string]string{karpenterv1beta1.LabelGlobalPullSecret: "true"}, c.nodePool(p).Spec.Template.Labels)
	})
	c.parallel("derived", func(c cluster, p string) {
		c.adopt(asking("rhel-9", controlplane.EC2Pool(p, "base", 1)), "")
		require.Equal(c, simulate.OSImageRHEL10, c.replacesNodes(p, func() { c.patch(p, toRHEL10) }).After[0].OSImage)
	})
	c.parallel("stream", func(c cluster, p string) {
		c.adopt(asking("rhel-9", controlplane.StaticPool(p, 1)), "")
		require.Equal(c, simulate.OSImageRHEL10, c.replacesNodes(p, func() { c.patch(p, toRHEL10) }).After[0].OSImage)
	})
	c.parallel("config", func(c cluster, p string) {
		pool := controlplane.StaticPool(p, 1)
		pool.Spec.Template.Metadata.Labels = map[string]string{"team": "blue"}
		c.adopt(pool, "metadata: {labels: {team: blue}},")
		c.setConfig(p, "kind: A")
		c.replacesNodes(p, func() { c.patch(p, `{"spec":{"config":[{"name":"config"}]}}`) })
	})
	const toBlue = `{"spec":{"template":{"metadata":{"labels":{"team":"blue"}}}}}`
	const noLabels, anyStream = `{"spec":{"template":{"metadata":null}}}`, `{"spec":{"osImageStream":null}}`
	for name, mistake := range map[string]struct{ class, edit, undo string }{
		"undo-plain":          {"plain", toBlue, noLabels},
		"undo-derived":        {"base", toBlue, noLabels},
		"undo-derived-stream": {"base", toRHEL10, anyStream},
		"undo-token":          {"", toBlue, noLabels},
		"undo-token-stream":   {"", toRHEL10, anyStream},
	} {
		c.parallel(name, func(c cluster, p string) { testAnEditIsTakenBack(c, p, mistake.class, mistake.edit, mistake.undo) })
	}
	c.parallel("undo-midway", testAnUndoKeepsAMoveThatIsUnderWay)
	for _, propagation := range []metav1.DeletionPropagation{metav1.DeletePropagationBackground, metav1.DeletePropagationForeground} {
		c.parallel(strings.ToLower(string(propagation)), func(c cluster, p string) { testMigrationIsReverted(c, p, propagation) })
	}
}

// The edit makes the controller add to the template. Taking it back must take those additions back too.
func testAnEditIsTakenBack(c cluster, p, class, edit, undo string) {
	pool := controlplane.StaticPool(p, 1)
	if class != "" {
		pool = controlplane.EC2Pool(p, class, 1)
	}
	c.adopt(pool, "metadata: {annotations: {}},")
	c.patch(p, `{"spec":{"disruption":{"budgets":[{"nodes":"0"}]}}}`)
	c.keepsNodes(p, func() {
		c.patch(p, edit)
		c.awaitEffect(p, "False", "RollingOut", "1 of 1")
		c.patch(p, undo)
		c.awaitReady(p)
		c.resync(p)
	})
}

func testAnUndoKeepsAMoveThatIsUnderWay(c cluster, p string) {
	c.adopt(controlplane.StaticPool(p, 1), "")
	c.setConfig(p, "kind: A")
	// The one adopted node stays on RHEL 9, and two new ones come on RHEL 10.
	c.patch(p, fmt.Sprintf(`{"spec":{"osImageStream":{"name":"rhel-10"},"config":[{"name":%q}],"disruption":{"budgets":[{"nodes":"0"}]}}}`, p))
	c.awaitEffect(p, "False", "RollingOut", "1 of 1")
	c.patch(p, `{"spec":{"replicas":3}}`)
	c.awaitStream(p, "rhel-10")

	before := c.nodePool(p).Hash()
	c.patch(p, `{"spec":{"config":null}}`)
	testenv.Eventually(c, func() error { return testenv.Want(c.nodePool(p).Hash() != before, true) })
	require.Equal(c, "rhel-10", karpenter.MachineOf(c.nodePool(p)).Stream)
}

func testMigrationIsReverted(c cluster, p string, propagation metav1.DeletionPropagation) {
	original := nodePoolManifest(controlplane.EC2Pool(p, "plain", 1), "")
	require.NoError(c, c.applyAsGitOps(p, original))
	c.keepsNodes(p, func() {
		c.create(testenv.Must(karpenter.FromNodePool(c.nodePool(p)))(c))
		c.awaitReady(p)
		c.resync(p) // now the controller owns a limit that the original has another value for
		require.NoError(c, c.pools.Delete(c.ctx, p, metav1.DeleteOptions{PropagationPolicy: &propagation}))
		c.awaitGone(p)
		require.Empty(c, c.nodePool(p).OwnerReferences)
		require.NoError(c, c.applyAsGitOps(p, original))
	})
}

func TestAnUpgradeReachesAdoptedPools(t *testing.T) {
	t.Parallel()
	c := onOpenShift(t, simulate.KarpenterOptions{BootKWOK: controlplane.BootByLabel})
	require.NoError(t, c.ApplyFile(c.ctx, "examples/nodepool/derived-classes.yaml"))
	stop := c.start(Options{Region: controlplane.Region, NoAdmissionPolicy: true})
	c.apply(controlplane.BaseClass("base"))
	c.adopt(controlplane.StaticPool("other", 1), "")
	c.adopt(controlplane.EC2Pool("derived", "base", 1), "")
	stop()
	c.replacesNodes("other", func() {
		report := c.replacesNodes("derived", func() {
			c.setHistory(`{state: Completed, version: 5.0.2}, {state: Completed, version: 5.0.1}`)
			c.start(Options{Region: controlplane.Region})
		})
		require.Equal(t, simulate.OSImageRHEL9, report.After[0].OSImage)
	})
}

// The garbage collector does not wait for a controller, so this one is down, and the pool is not even rendered.
func TestReleaseOutlastsAForegroundDeletion(t *testing.T) {
	t.Parallel()
	c, p := withKarpenter(t), "p"
	stop := c.start(Options{})
	c.create(controlplane.StaticPool(p, 1))
	c.awaitReady(p)
	c.awaitPolicy()
	c.keepsNodes(p, func() {
		c.patch(
			p,
			fmt.Sprintf(`{"metadata":{"annotations":{%q:"release"}},"spec":{"config":[{"name":"missing"}]}}`, karpenterv1beta1.AnnotationOnDelete),
		)
		c.awaitInvalid(p, "streams are off")
		stop()
		require.NoError(t, c.pools.Delete(c.ctx, p, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationForeground)}))
		testenv.Eventually(t, func() error { return testenv.Want(c.pool(p).Finalizers, []string{karpenterv1beta1.Finalizer}) })
		c.start(Options{})
		c.awaitGone(p)
	})
	require.Empty(t, c.nodePool(p).OwnerReferences)
}

func TestReleaseLeavesNoOwnerOfFields(t *testing.T) {
	t.Parallel()
	c, p := withoutKarpenter(t), "p"
	c.start(Options{NoAdmissionPolicy: true})
	pool := controlplane.StaticPool(p, 3)
	pool.Annotations = map[string]string{karpenterv1beta1.AnnotationOnDelete: "Release"} // mistyped
	c.create(pool)
	c.awaitRendered(p)
	require.NoError(t, c.pools.Delete(c.ctx, p, metav1.DeleteOptions{}))
	c.awaitGone(p)
	require.NoError(t, c.applyAsGitOps(p, nodePoolManifest(controlplane.StaticPool(p, 1), "")))
}

func TestARestoredPoolKeepsItsStream(t *testing.T) {
	t.Parallel()
	c, p := withoutKarpenter(t), "p"
	stop := c.start(Options{Release: "4.23.0"})
	c.create(controlplane.StaticPool(p, 1))
	c.awaitRendered(p)
	backup := c.pool(p)
	require.NoError(t, c.pools.Delete(c.ctx, p, metav1.DeleteOptions{}))
	c.awaitGone(p)
	stop()

	c.start(Options{Release: "5.0.1"})
	c.create(&karpenterv1beta1.OpenshiftNodePool{
		ObjectMeta: metav1.ObjectMeta{Name: p, Annotations: backup.Annotations, Finalizers: backup.Finalizers}, Spec: backup.Spec,
	})
	c.awaitRendered(p)
	require.Equal(t, "rhel-9", karpenter.MachineOf(c.nodePool(p)).Stream)
}

func TestAMoveCanBeTakenBack(t *testing.T) {
	t.Parallel()
	c, p := withKarpenter(t), "p"
	c.start(Options{Release: "5.0.1"})
	pool := asking("rhel-9", controlplane.StaticPool(p, 1))
	pool.Spec.Disruption.Budgets[0].Nodes = "0"
	c.create(pool)
	c.awaitStream(p, "rhel-9")
	c.keepsNodes(p, func() {
		c.patch(p, `{"spec":{"osImageStream":{"name":"rhel-10"}}}`)
		c.awaitEffect(p, "False", "RollingOut", "1 of 1")
		c.patch(p, `{"spec":{"osImageStream":null}}`)
		c.awaitEffect(p, "True", "AsExpected", "")
	})
}
