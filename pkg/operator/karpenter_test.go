package operator_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
	"github.com/ironpool-dev/ironpool/pkg/operator"
)

// nodePools is the part of a client that this test needs.
type nodePools struct {
	create, update func(*karpv1.NodePool) error
}

func TestKarpentersKindsAreSafeThroughBothDoors(t *testing.T) {
	config := fakecluster.Start(t, fakecluster.Options{CRDs: simulate.KarpenterCRDs()}).Config()
	typed := testenv.Must(karpenter.NewForConfig(config))(t).NodePools()
	c := testenv.Must(operator.NewClient(config, client.Options{}))(t)
	for name, door := range map[string]nodePools{
		"typed": {
			create: func(p *karpv1.NodePool) error {
				_, err := typed.Create(t.Context(), p, metav1.CreateOptions{})
				return err
			},
			update: func(p *karpv1.NodePool) error {
				_, err := typed.Update(t.Context(), p, metav1.UpdateOptions{})
				return err
			},
		},
		"operator": {
			create: func(p *karpv1.NodePool) error { return c.Create(t.Context(), p) },
			update: func(p *karpv1.NodePool) error { return c.Update(t.Context(), p) },
		},
	} {
		stored := func() *karpv1.NodePool { return testenv.Must(typed.Get(t.Context(), name, metav1.GetOptions{}))(t) }
		made := &karpv1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: name}}
		made.Spec.Template.Spec.NodeClassRef = &karpv1.NodeClassReference{Group: "g", Kind: "K", Name: "c"}
		made.Spec.Template.Spec.Requirements, made.Spec.Disruption.Budgets = []karpv1.NodeSelectorRequirementWithMinValues{}, []karpv1.Budget{}
		require.Zero(t, karpv1.MustParseNillableDuration("Never"), "if Never could be told from unset, Create could send the default")
		require.ErrorIs(t, door.create(made), karpenter.ErrUnsetDuration)

		made.Spec.Template.Spec.ExpireAfter, made.Spec.Disruption.ConsolidateAfter = karpv1.MustParseNillableDuration("10h"), karpenter.Never()
		require.NoError(t, door.create(made))
		created := stored()
		require.Equal(t, []karpv1.Budget{}, created.Spec.Disruption.Budgets)
		require.Nil(t, created.Spec.Disruption.ConsolidateAfter.Duration)

		created.Labels = map[string]string{"a": "b"}
		require.NoError(t, door.update(created.DeepCopy()))
		labelled := stored()
		require.Equal(t, created.Spec, labelled.Spec)
		require.Equal(t, created.Labels, labelled.Labels)

		labelled.Spec.Template.Spec.ExpireAfter.Duration = new(time.Hour)
		labelled.Spec.Disruption.Budgets = []karpv1.Budget{{Nodes: "0", Reasons: []karpv1.DisruptionReason{}}}
		require.NoError(t, door.update(labelled.DeepCopy()))
		require.Equal(t, time.Hour, *stored().Spec.Template.Spec.ExpireAfter.Duration)
		require.Equal(t, labelled.Spec.Disruption.Budgets, stored().Spec.Disruption.Budgets)
	}
}

// The JSON of Karpenter's type, from which such a patch is made, lacks an empty list and an edit of a duration.
func TestAMergePatchOfANodePoolHasTheWholeEdit(t *testing.T) {
	c := testenv.Must(operator.NewClient(fakecluster.Start(t, fakecluster.Options{CRDs: simulate.KarpenterCRDs()}).Config(), client.Options{}))(t)
	created := func(name string) *karpv1.NodePool {
		require.NoError(t, c.Create(t.Context(), testenv.Decode[unstructured.Unstructured](t, `{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: `+name+`},
			spec: {disruption: {consolidateAfter: 1h, budgets: [{nodes: "0", reasons: []}, {nodes: "5"}]},
			template: {spec: {expireAfter: 10h, requirements: [], nodeClassRef: {group: g, kind: K, name: c}}}}}`)))
		read := &karpv1.NodePool{}
		require.NoError(t, c.Get(t.Context(), client.ObjectKey{Name: name}, read))
		return read
	}
	for name, edit := range map[string]func(*karpv1.NodePoolSpec){
		"weight":       func(spec *karpv1.NodePoolSpec) { spec.Weight = new(int32(1)) },
		"other-budget": func(spec *karpv1.NodePoolSpec) { spec.Disruption.Budgets[1].Nodes = "6" },
		"no-budgets":   func(spec *karpv1.NodePoolSpec) { spec.Disruption.Budgets = []karpv1.Budget{} },
		"all-reasons":  func(spec *karpv1.NodePoolSpec) { spec.Disruption.Budgets[0].Reasons = nil },
		"never":        func(spec *karpv1.NodePoolSpec) { spec.Disruption.ConsolidateAfter.Duration = nil },
		"longer":       func(spec *karpv1.NodePoolSpec) { spec.Template.Spec.ExpireAfter.Duration = new(1000 * time.Hour) },
	} {
		t.Run(name, func(t *testing.T) {
			old := created(name)
			want, stored := old.DeepCopy(), &karpv1.NodePool{}
			edit(&want.Spec)
			require.NoError(t, c.Patch(t.Context(), want.DeepCopy(), client.MergeFrom(old)))
			require.NoError(t, c.Get(t.Context(), client.ObjectKey{Name: name}, stored))
			require.Equal(t, want.Spec.Disruption.Budgets, stored.Spec.Disruption.Budgets)
			require.Equal(t, want.Spec.Disruption.ConsolidateAfter.Duration, stored.Spec.Disruption.ConsolidateAfter.Duration)
			require.Equal(t, want.Spec.Template.Spec.ExpireAfter.Duration, stored.Spec.Template.Spec.ExpireAfter.Duration)
		})
	}

	// Another writer's edit of the budgets is not undone by a patch of a label from an older copy.
	labelAfter := func(name, budgets string) (*karpv1.NodePool, error) {
		old := created(name)
		others := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"disruption":{"budgets":`+budgets+`}}}`))
		require.NoError(t, c.Patch(t.Context(), old.DeepCopy(), others))
		labelled := old.DeepCopy()
		labelled.Labels = map[string]string{"a": "b"}
		return labelled, c.Patch(t.Context(), labelled, client.MergeFrom(old))
	}
	require.Equal(t, []karpv1.Budget{{Nodes: "7"}}, testenv.Must(labelAfter("stale", `[{"nodes":"7"}]`))(t).Spec.Disruption.Budgets)
	require.NoError(t, c.Patch(t.Context(), created("unlimited"), client.RawPatch(types.MergePatchType, []byte(`{"spec":{"disruption":{"budgets":[]}}}`))))
	unlimited := &karpv1.NodePool{}
	require.NoError(t, c.Get(t.Context(), client.ObjectKey{Name: "unlimited"}, unlimited))
	onlyMetadata := &karpv1.NodePool{ObjectMeta: unlimited.ObjectMeta}
	labelled := onlyMetadata.DeepCopy()
	labelled.Labels = map[string]string{"a": "b"}
	require.NoError(t, c.Patch(t.Context(), labelled, client.MergeFrom(onlyMetadata)))
	require.Equal(t, unlimited.Spec, labelled.Spec)

	_, err := labelAfter("ambiguous", `[{"nodes":"0"},{"nodes":"5"}]`)
	require.True(t, apierrors.IsConflict(err), "%v", err)
}
