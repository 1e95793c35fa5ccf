package operator_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
