package safewrite_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ironpool-dev/ironpool"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	karpenterac "github.com/ironpool-dev/ironpool/applyconfiguration/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/clientset/versioned/fake"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
)

func poolBuilder(disruption *karpenterac.DisruptionApplyConfiguration, labels map[string]string) *karpenterac.OpenshiftNodePoolApplyConfiguration {
	class := karpenterac.NodeClassReference().WithGroup("g").WithKind("K").WithName("c")
	return karpenterac.OpenshiftNodePool("p").WithSpec(karpenterac.OpenshiftNodePoolSpec().WithDisruption(disruption).
		WithTemplate(karpenterac.NodeClaimTemplate().
			WithMetadata(karpenterac.TemplateMetadata().WithLabels(labels)).
			WithSpec(karpenterac.NodeClaimTemplateSpec().WithNodeClassRef(class))))
}

func TestBuildersSayEmptyListsAndExtractKeepsThem(t *testing.T) {
	pools := poolsOf(t, shared.Plane(t).Config)
	for want, disruption := range map[string]*karpenterac.DisruptionApplyConfiguration{
		`[]`:                          karpenterac.Disruption().WithEmptyBudgets(),
		`[{nodes: "0", reasons: []}]`: karpenterac.Disruption().WithBudgets(karpenterac.Budget().WithNodes("0").WithEmptyReasons()),
		`[{nodes: 10%}]`:              karpenterac.Disruption().WithBudgets(),
	} {
		testenv.Wipe(t, shared.Plane(t).Config)
		applied := testenv.Must(pools.Apply(t.Context(), poolBuilder(disruption, nil), forced))(t)
		again := testenv.Must(pools.Apply(t.Context(), testenv.Must(karpenterac.ExtractOpenshiftNodePool(applied, "me"))(t), forced))(t)
		for _, stored := range []*pool{applied, again} {
			require.YAMLEq(t, want, string(testenv.Must(json.Marshal(stored.Spec.Disruption.Budgets))(t)))
		}
	}
}

func TestAnEmptiedParentIsLeftOut(t *testing.T) {
	emptied := poolBuilder(nil, map[string]string{})
	require.NotContains(t, string(testenv.Must(json.Marshal(emptied.Spec))(t)), "metadata")

	testenv.Wipe(t, shared.Plane(t).Config)
	pools, full := poolsOf(t, shared.Plane(t).Config), poolBuilder(nil, map[string]string{"a": "b"})
	full.Spec.WithLimits(corev1.ResourceList{"cpu": resource.MustParse("1")})
	emptied.Spec.WithLimits(corev1.ResourceList{})
	testenv.Must(pools.Apply(t.Context(), full, forced))(t)
	spec := testenv.Must(pools.Apply(t.Context(), emptied, forced))(t).Spec
	require.Empty(t, spec.Template.Metadata.Labels)
	require.Empty(t, spec.Limits)
}

func TestExtractFailsWhereTheManagerOwnsAnUnknownField(t *testing.T) {
	plant(t)
	read := testenv.Must(poolsOf(t, shared.Plane(t).Config).Get(t.Context(), "p", metav1.GetOptions{}))(t)
	_, err := karpenterac.ExtractOpenshiftNodePool(read, "owner")
	require.ErrorIs(t, err, ironpool.ErrUnknownField)
	require.ErrorContains(t, err, "spec.disruption.future")
	testenv.Must(karpenterac.ExtractOpenshiftNodePool(read, "another"))(t)
}

func TestTheGeneratedFakeScales(t *testing.T) {
	pools := fake.NewClientset(fixture.Pool("p")).KarpenterV1beta1().OpenshiftNodePools()
	scale := testenv.Must(pools.GetScale(t.Context(), "p", metav1.GetOptions{}))(t)
	scale.Spec.Replicas = 3
	testenv.Must(pools.UpdateScale(t.Context(), "p", scale, metav1.UpdateOptions{}))(t)
	require.EqualValues(t, 3, *testenv.Must(pools.Get(t.Context(), "p", metav1.GetOptions{}))(t).Spec.Replicas)
	require.NoError(t, testenv.Gone(pools.GetScale(t.Context(), "missing", metav1.GetOptions{})))
}

func TestAStructThatInlinesASpecKeepsItsOwnFields(t *testing.T) {
	inlining := struct {
		osacv1alpha1.BareMetalInstanceSpec `json:",inline"`
		Rack                               string `json:"rack"`
	}{Rack: "r"}
	inlining.NetworkAttachments = []osacv1alpha1.NetworkAttachment{{SubnetRef: "a", Primary: true}, {SubnetRef: "b"}}
	require.YAMLEq(t, `{rack: r, externalHostID: "", templateID: "", networkAttachments: [{subnetRef: a, primary: true}, {subnetRef: b, primary: false}]}`,
		string(testenv.Must(json.Marshal(inlining))(t)))
}

func TestExtractFromAnObjectThatWasRestoredWithNoStatus(t *testing.T) {
	restored := fixture.Pool("p")
	restored.ManagedFields = []metav1.ManagedFieldsEntry{{
		Manager: "me", Operation: metav1.ManagedFieldsOperationApply, Subresource: "status", FieldsType: "FieldsV1",
		FieldsV1: &metav1.FieldsV1{},
	}}
	require.NoError(t, restored.ManagedFields[0].FieldsV1.UnmarshalJSON([]byte(`{"f:status":{"f:conditions":{}}}`)))
	require.Nil(t, testenv.Must(karpenterac.ExtractOpenshiftNodePoolStatus(restored, "me"))(t).Status)
}
