package karpenter_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
	"github.com/ironpool-dev/ironpool/pkg/nodepool"
)

func ExampleRender() {
	pool := &karpenterv1beta1.OpenshiftNodePool{ObjectMeta: metav1.ObjectMeta{Name: "general"}}
	pool.Spec.Disruption.Budgets = []karpenterv1beta1.Budget{}
	pool.Spec.Template.Spec.ExpireAfter = "24h"
	pool.Spec.Template.Spec.NodeClassRef = karpenterv1beta1.NodeClassReference{
		Group: karpenterv1beta1.GroupName, Kind: karpenterv1beta1.KindOpenshiftEC2NodeClass, Name: "default",
	}
	nodePool, err := karpenter.Render(pool, karpenter.Machine{})
	if err != nil {
		panic(err)
	}
	fmt.Println(nodePool.Object["spec"])
	// Output: map[disruption:map[budgets:[] consolidateAfter:0s] template:map[metadata:map[labels:map[hypershift.openshift.io/nodepool-globalps-enabled:true]] spec:map[expireAfter:24h nodeClassRef:map[group:karpenter.k8s.aws kind:EC2NodeClass name:default] requirements:[]]]]
}

func ExampleImport() {
	nodePool := &unstructured.Unstructured{}
	if err := nodePool.UnmarshalJSON([]byte(`{"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "general"},
		"spec": {"template": {"spec": {"expireAfter": "24h"}}}}`)); err != nil {
		panic(err)
	}
	pool, err := karpenter.Import(nodePool)
	fmt.Println(pool.Name, pool.Annotations, pool.Spec.Template.Spec.ExpireAfter, err)
	// Output: general map[karpenter.hypershift.openshift.io/adopt:true karpenter.hypershift.openshift.io/on-delete:release] 24h <nil>
}

func ExampleGuards() {
	for _, guard := range karpenter.Guards("system:serviceaccount:ironpool:ironpool-nodepool") {
		fmt.Println(guard.Policy.Name, guard.Binding.Name)
	}
	// Output:
	// karpenter.nodepool.hypershift.io karpenter-binding.nodepool.hypershift.io
	// karpenter-scale.nodepool.hypershift.io karpenter-scale-binding.nodepool.hypershift.io
}

func TestRenderLeavesItsInputAlone(t *testing.T) {
	pool, machine := fixture.FullPool(), karpenter.Machine{Stream: "rhel-10", ConfigHash: "abc"}
	nodePool := testenv.Must(karpenter.ToNodePool(pool, machine))(t)
	require.Equal(t, fixture.FullPool(), pool)
	require.Equal(t, machine, karpenter.MachineOf(nodePool))
}

func TestTypedConversionAvoidsKarpentersTraps(t *testing.T) {
	pool := fixture.Pool("p")
	pool.Spec.Disruption.Budgets = []karpenterv1beta1.Budget{}
	nodePool := testenv.Must(karpenter.ToNodePool(pool, karpenter.Machine{}))(t)
	require.Equal(t, 720*time.Hour, *nodePool.Spec.Template.Spec.ExpireAfter.Duration)
	require.Zero(t, *nodePool.Spec.Disruption.ConsolidateAfter.Duration)

	nodePool.Spec.Disruption.ConsolidateAfter.Duration = new(time.Hour)
	back := testenv.Must(karpenter.FromNodePool(nodePool))(t)
	require.EqualValues(t, "720h", back.Spec.Template.Spec.ExpireAfter)
	require.EqualValues(t, "1h0m0s", back.Spec.Disruption.ConsolidateAfter)
	require.Equal(t, []karpenterv1beta1.Budget{}, back.Spec.Disruption.Budgets)

	nodePool.Spec.Disruption.Budgets = []karpv1.Budget{{Nodes: "1", Reasons: []karpv1.DisruptionReason{}}}
	nodePool.Spec.Template.Spec.ExpireAfter.Duration = new(time.Minute)
	back = testenv.Must(karpenter.FromNodePool(nodePool))(t)
	require.NotNil(t, back.Spec.Disruption.Budgets[0].Reasons)
	require.EqualValues(t, "1m0s", back.Spec.Template.Spec.ExpireAfter)
}

func TestImportRefusesWhatItWouldLose(t *testing.T) {
	nodePool := testenv.Must(karpenter.Render(fixture.Pool("p"), karpenter.Machine{}))(t)
	nodePool.Object["spec"].(map[string]any)["future"] = true
	_, err := karpenter.Import(nodePool)
	require.ErrorContains(t, err, `unknown field "future"`)
	nodePool.SetAPIVersion("karpenter.sh/v1beta1")
	_, err = karpenter.Import(nodePool)
	require.ErrorContains(t, err, "not a karpenter.sh/v1 NodePool")
}

func TestMirrorStatusIgnoresAVerdictOnAnOlderSpec(t *testing.T) {
	pool, nodePool := fixture.Pool("p"), &karpv1.NodePool{}
	pool.Generation, nodePool.Generation = 7, 2
	nodePool.StatusConditions().SetTrue(karpv1.ConditionTypeValidationSucceeded)
	nodePool.StatusConditions().SetTrue(karpv1.ConditionTypeNodeClassReady)
	pool.Status = karpenter.MirrorStatus(pool, nodePool)
	require.True(t, nodepool.IsReady(pool))

	nodePool.Generation++
	before := testenv.Must(json.Marshal(nodePool))(t)
	pool.Status = karpenter.MirrorStatus(pool, nodePool)
	require.False(t, nodepool.IsReady(pool))
	require.Equal(t, before, testenv.Must(json.Marshal(nodePool))(t))
}

func TestALimitKeepsItsValue(t *testing.T) {
	for _, spelled := range []string{"1000E", "12000000E", "1500E", "999E", "1e30", "1000", "1024Gi", "500m"} {
		pool, want := fixture.Pool("p"), resource.MustParse(spelled)
		pool.Spec.Limits = corev1.ResourceList{corev1.ResourceMemory: resource.MustParse(spelled)}
		nodePool := testenv.Must(karpenter.ToNodePool(pool, karpenter.Machine{}))(t)
		require.Zero(t, want.Cmp(nodePool.Spec.Limits[corev1.ResourceMemory]), spelled)

		nodePool.Spec.Limits[corev1.ResourceMemory] = resource.MustParse(spelled)
		imported := testenv.Must(karpenter.FromNodePool(nodePool))(t)
		require.Zero(t, want.Cmp(resource.MustParse(imported.Spec.Limits.Memory().String())), spelled)
	}
}
