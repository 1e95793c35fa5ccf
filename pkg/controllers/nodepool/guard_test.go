package nodepool

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

var dryRun = []string{metav1.DryRunAll}

func refused(err error) error {
	if !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), "OpenshiftNodePool") {
		return fmt.Errorf("the policy did not refuse: %w", err)
	}
	return nil
}

func (c cluster) createDirectly() error {
	nodePool := testenv.Must(karpenter.ToNodePool(controlplane.StaticPool("direct", 0), karpenter.Machine{}))(c)
	_, err := c.kc.NodePools().Create(c.ctx, nodePool, metav1.CreateOptions{DryRun: dryRun})
	return err
}

func (c cluster) awaitPolicy() {
	testenv.Eventually(c, func() error { return refused(c.createDirectly()) })
}

func (c cluster) scaleNodePool(p string) error {
	user, _, err := c.User("user")
	require.NoError(c, err)
	_, err = dynamic.NewForConfigOrDie(user).
		Resource(schema.GroupVersionResource{Group: "karpenter.sh", Version: "v1", Resource: "nodepools"}).
		Patch(c.ctx, p, types.MergePatchType, []byte(`{"spec":{"replicas":5}}`), metav1.PatchOptions{DryRun: dryRun}, "scale")
	return err
}

func testPolicy(c cluster, p string) {
	c.awaitPolicy()
	c.create(controlplane.StaticPool(p, 1))
	c.awaitReady(p)
	c.awaitNodes(p, 1)
	testenv.Eventually(c, func() error {
		return testenv.Want(c.nodePool(p).Annotations["karpenter.sh/nodepool-hash"], c.nodePool(p).Hash())
	})

	patch := func(nodePools karpenter.NodePoolInterface, patch string) error {
		_, err := nodePools.Patch(c.ctx, p, types.JSONPatchType, []byte("["+patch+"]"), metav1.PatchOptions{DryRun: dryRun})
		return err
	}
	const disown = `{"op":"remove","path":"/metadata/ownerReferences"}`
	for _, edit := range []string{
		disown,
		`{"op":"replace","path":"/spec/replicas","value":4}`,
		`{"op":"remove","path":"/metadata/ownerReferences/0/controller"}`,
		`{"op":"replace","path":"/metadata/ownerReferences/0/uid","value":"another"}`,
	} {
		require.NoError(c, refused(patch(c.kc.NodePools(), edit)), edit)
		require.NoError(c, patch(c.exempt(), edit), edit)
	}
	require.NoError(c, refused(c.kc.NodePools().Delete(c.ctx, p, metav1.DeleteOptions{DryRun: dryRun})))
	testenv.Eventually(c, func() error { return refused(c.scaleNodePool(p)) })
	require.NoError(c, patch(c.kc.NodePools(), `{"op":"add","path":"/metadata/labels","value":{"a":"b"}}`))

	for _, collector := range []string{"system:serviceaccount:kube-system:generic-garbage-collector", "system:kube-controller-manager"} {
		config, _, err := c.User(collector, "system:masters")
		require.NoError(c, err)
		nodePools := testenv.Must(karpenter.NewForConfig(config))(c).NodePools()
		require.NoError(c, patch(nodePools, disown))
		require.NoError(c, nodePools.Delete(c.ctx, p, metav1.DeleteOptions{DryRun: dryRun}))
		require.NoError(c, refused(patch(nodePools, `{"op":"replace","path":"/spec/replicas","value":4}`)))
	}
}

func TestPoliciesArePutBackOrTurnedOff(t *testing.T) {
	t.Parallel()
	c := withoutKarpenter(t)
	stop := c.start(Options{})
	policies, bindings := c.kube.AdmissionregistrationV1().
		ValidatingAdmissionPolicies(),
		c.kube.AdmissionregistrationV1().
			ValidatingAdmissionPolicyBindings()
	for _, g := range karpenter.Guards(identity) {
		restored := func() error {
			policy, err := policies.Get(c.ctx, g.Policy.Name, metav1.GetOptions{})
			if err != nil {
				return err
			}
			binding, err := bindings.Get(c.ctx, g.Binding.Name, metav1.GetOptions{})
			if err != nil {
				return err
			}
			return errors.Join(testenv.Want(policy.Spec, g.Policy.Spec), testenv.Want(binding.Spec, g.Binding.Spec))
		}
		testenv.Eventually(t, restored)
		testenv.Must(policies.Patch(c.ctx, g.Policy.Name, types.StrategicMergePatchType,
			[]byte(`{"spec":{"matchConditions":[{"name":"never","expression":"false"}]}}`), metav1.PatchOptions{}))(t)
		testenv.Must(bindings.Patch(c.ctx, g.Binding.Name, types.MergePatchType,
			[]byte(`{"spec":{"matchResources":{"objectSelector":{"matchLabels":{"no":"one"}}}}}`), metav1.PatchOptions{}))(t)
		testenv.Eventually(t, restored)
		require.NoError(t, policies.Delete(c.ctx, g.Policy.Name, metav1.DeleteOptions{}))
		require.NoError(t, bindings.Delete(c.ctx, g.Binding.Name, metav1.DeleteOptions{}))
		testenv.Eventually(t, restored)
	}
	c.awaitPolicy()
	stop()
	c.start(Options{NoAdmissionPolicy: true})
	testenv.Eventually(t, c.createDirectly)
}
