package nodepool

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ironpool-dev/ironpool/api/crds"
	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

func TestHyperShiftsTeardownEnds(t *testing.T) {
	t.Parallel()
	c := onOpenShift(t, simulate.KarpenterOptions{})
	c.apply(`{apiVersion: config.openshift.io/v1, kind: Infrastructure, metadata: {name: cluster}, status: {controlPlaneTopology: External}}`)
	c.apply(controlplane.PlainClass("default", rhel(9, 1)))
	stop := c.start(Options{})
	pools := []string{"one", "two", "unseen"}
	for _, p := range pools {
		c.create(hosted(p, "default", 1))
		c.awaitEffect(p, "True", "AsExpected", "")
	}
	c.awaitPolicy()
	config, _, err := c.User("system:hosted-cluster-config", "system:masters")
	require.NoError(t, err)
	hyperShift := testenv.Must(karpenter.NewForConfig(config))(t).NodePools()
	_, err = hyperShift.Patch(c.ctx, "one", types.MergePatchType, []byte(`{"spec":{"replicas":9}}`), metav1.PatchOptions{})
	require.NoError(t, refused(err), "it may only delete")

	stop()
	require.NoError(t, hyperShift.Delete(c.ctx, "unseen", metav1.DeleteOptions{}))
	stop = c.start(Options{})
	// One round of its loop must do: each NodePool that came back would cost another.
	for _, nodePool := range testenv.Must(hyperShift.List(c.ctx, metav1.ListOptions{}))(t).Items {
		require.NoError(t, hyperShift.Delete(c.ctx, nodePool.Name, metav1.DeleteOptions{}))
	}
	for _, p := range pools {
		c.awaitCondition(p, "Ready", "False", "NodePoolDeleted", "spec changes")
		c.awaitNodes(p, 0)
	}
	stop()
	c.start(Options{})
	c.setHistory(`{state: Completed, version: 5.0.2}`)
	c.patch("two", `{"spec":{"replicas":2}}`)
	c.awaitNodes("two", 2)
	require.Len(t, testenv.Must(hyperShift.List(c.ctx, metav1.ListOptions{}))(t).Items, 1)
}

func TestAStaticPoolNamesTheGate(t *testing.T) {
	t.Parallel()
	c := onOpenShift(t, simulate.KarpenterOptions{NoStaticCapacity: true})
	c.start(Options{})
	c.create(controlplane.StaticPool("empty", 0))
	c.create(controlplane.StaticPool("p", 1))
	c.awaitEffect("p", "False", "NoNodes", "StaticCapacity")
	c.awaitCondition("p", "Ready", "False", "NoNodeClaims", "StaticCapacity")
	c.awaitReady("empty")
	c.awaitEffect("empty", "False", "NoNodes", "no node has booted")
}

func TestHyperShiftsNodePoolCRDs(t *testing.T) {
	t.Parallel()
	requirement := func(entry string) string { return `{"template":{"spec":{"requirements":[` + entry + `]}}}` }
	specs := map[string]string{
		"plain":    `{"limits":{"cpu":"8"},"weight":5}`,
		"static":   `{"replicas":1}`,
		"balanced": `{"disruption":{"consolidationPolicy":"Balanced"}}`,
		"aws-key":  requirement(`{"key":"karpenter.k8s.aws/unlisted","operator":"Exists"}`),
		"gte":      requirement(`{"key":"karpenter.k8s.aws/instance-cpu","operator":"Gte","values":["4"]}`),
		"role":     `{"template":{"metadata":{"labels":{"node-role.kubernetes.io/infra":""}}}}`,
	}
	for version, refuses := range map[string][]string{"5.0": {"balanced", "aws-key"}, "4.22": {"balanced", "aws-key", "gte", "role"}} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			crd := testenv.UpstreamCRD(t, "nodepools-hypershift-"+version)
			c := connect(t, testplane.Start(t))
			require.NoError(t, crds.Install(c.ctx, c.Config, crd, crds.OpenshiftNodePool()))
			require.NoError(t, c.InstallKarpenterCRDs(c.ctx))
			c.start(Options{Release: "5.0.1"})
			for p, spec := range specs {
				pool := asking("rhel-9", hosted(p, "default", 0))
				pool.Spec.Replicas, pool.Spec.Template.Spec.Requirements = nil, nil
				require.NoError(t, json.Unmarshal([]byte(spec), &pool.Spec))
				c.create(pool)
				if slices.Contains(refuses, p) {
					c.awaitCondition(p, "Ready", "False", "NodePoolRefused", "spec.")
				} else {
					c.awaitRendered(p)
				}
			}
		})
	}
}
