//go:build realserver

package nodepool

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

func TestPoolsOfTheReleasedControllerKeepTheirTemplates(t *testing.T) {
	t.Parallel()
	testUpgrade(t, testplane.LatestRelease)
}

func TestPoolsOfOlderControllersKeepTheirTemplates(t *testing.T) {
	t.Parallel()
	testplane.EachOlderRelease(t, testUpgrade)
}

func testUpgrade(t *testing.T, release testplane.Release) {
	binary := release.Build(t, "examples/nodepool")
	c := asOpenShift(t, testplane.StartReal(t), simulate.KarpenterOptions{BootKWOK: controlplane.BootByLabel})
	require.NoError(t, c.ApplyFile(c.ctx, "examples/nodepool/derived-classes.yaml"))
	c.apply(controlplane.PlainClass("plain", rhel(9, 1)))
	c.apply(controlplane.BaseClass("base"))
	c.setConfig("settings", "kind: A")
	_, kubeconfig, err := c.User(identity)
	require.NoError(t, err)
	adopted := adopting(controlplane.EC2Pool("adopted", "base", 1))
	require.NoError(t, c.applyAsGitOps(adopted.Name, nodePoolManifest(adopted, "metadata: {annotations: {}},")))
	c.awaitNodes(adopted.Name, 1)
	released := c.exec(binary, "--kubeconfig", kubeconfig, "--namespace", namespace, "--region", controlplane.Region)
	released.awaitLog(t, "Started")

	configured := controlplane.StaticPool("configured", 1)
	configured.Spec.Config = []karpenterv1beta1.ConfigMapReference{{Name: "settings"}}
	onHosted, onPlain := hosted("hosted", "plain", 1), controlplane.EC2Pool("plain", "plain", 1)
	if release == testplane.FirstRelease {
		// That release labelled these nodes with the stream that was asked for, whatever they booted.
		onHosted, onPlain = asking("rhel-10", onHosted), asking("rhel-9", onPlain)
	}
	pools := []*karpenterv1beta1.OpenshiftNodePool{
		configured,
		asking("rhel-9", controlplane.StaticPool("other", 1)),
		onHosted,
		onPlain,
		adopted,
		asking("rhel-9", controlplane.EC2Pool("annotated", "base", 1)),
	}
	for _, pool := range pools {
		c.create(pool)
	}
	templates, nodes := map[string]karpv1.NodeClaimTemplate{}, map[string][]types.UID{}
	for _, pool := range pools {
		if pool.Name == "annotated" && release != testplane.FirstRelease {
			c.awaitEffect(pool.Name, "True", "AsExpected", "")
		}
		c.awaitReady(pool.Name)
		nodes[pool.Name], templates[pool.Name] = c.awaitSettled(pool.Name), c.nodePool(pool.Name).Spec.Template
		if release == testplane.FirstRelease {
			require.NotEmpty(t, karpenter.MachineOf(c.nodePool(pool.Name)).ConfigHash)
		}
	}

	c.start(Options{Region: controlplane.Region})
	require.NoError(t, released.Process.Signal(syscall.SIGTERM))
	released.awaitLog(t, "Stopped")
	require.NoError(t, released.Wait())
	for _, pool := range pools {
		c.awaitRelease(pool.Name, "5.0.1")
		c.resync(pool.Name)
		require.Equal(t, templates[pool.Name], c.nodePool(pool.Name).Spec.Template)
		require.Equal(t, nodes[pool.Name], c.awaitSettled(pool.Name))
	}
	if release != testplane.FirstRelease {
		return
	}
	c.awaitEffect("hosted", "False", "ClassDecides", "")

	// Where the class decides, the old label and hash outlast an upgrade, and go with the next real change.
	c.keepsNodes("plain", func() {
		c.setHistory(`{state: Completed, version: 5.0.2}`)
		c.awaitRelease("plain", "5.0.2")
	})
	c.replacesNodes("plain", func() { c.patch("plain", `{"spec":{"template":{"spec":{"expireAfter":"100h"}}}}`) })
	require.Zero(t, karpenter.MachineOf(c.nodePool("plain")))
}
