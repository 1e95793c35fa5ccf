//go:build realserver

package plan_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ironpool-dev/ironpool/api/crds"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/convert"
	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
	"github.com/ironpool-dev/ironpool/pkg/controllers/nodepool"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
	"github.com/ironpool-dev/ironpool/pkg/fleet"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
	"github.com/ironpool-dev/ironpool/pkg/plan"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

type pool = karpenterv1beta1.OpenshiftNodePool

func requiring(key string, operator karpenterv1beta1.Operator, values ...string) func(*pool) {
	return func(p *pool) {
		p.Spec.Template.Spec.Requirements = append(
			p.Spec.Template.Spec.Requirements,
			karpenterv1beta1.Requirement{Key: key, Operator: operator, Values: values},
		)
	}
}

// edits has some that replace every node, some that replace none, and some for which that depends on the node.
var edits = []func(*pool){
	func(p *pool) { p.Spec.Template.Metadata.Labels = map[string]string{"team": "blue"} },
	func(p *pool) { p.Spec.Template.Spec.ExpireAfter = "24h" },
	func(p *pool) { p.Spec.Template.Spec.ExpireAfter = "43200m" }, // the default, respelled
	func(p *pool) { p.Spec.Config = []karpenterv1beta1.ConfigMapReference{{Name: "tuning"}} },
	func(p *pool) { p.Spec.OSImageStream.Name = "rhel-10" },
	func(p *pool) { p.Spec.OSImageStream.Name = "rhel-9" },
	func(p *pool) { p.Labels = map[string]string{"a": "b"} },
	func(p *pool) { p.Spec.Disruption.ConsolidateAfter = "1h" },
	func(p *pool) { *p.Spec.Replicas++ },
	requiring(corev1.LabelArchStable, karpenterv1beta1.OperatorIn, "amd64"),
	requiring(corev1.LabelTopologyZone, karpenterv1beta1.OperatorNotIn, "test-zone-a"),
	requiring(corev1.LabelTopologyZone, karpenterv1beta1.OperatorNotIn, "test-zone-b", "test-zone-c"),
}

func TestPlanPredictsWhichNodesKarpenterReplaces(t *testing.T) {
	t.Parallel()
	plane, ctx := testplane.Start(t), testenv.Context(t)
	require.NoError(t, crds.Install(ctx, plane.Config))
	require.NoError(t, plane.StartKarpenter(ctx, simulate.KarpenterOptions{BootKWOK: controlplane.BootByLabel}))
	require.NoError(t, plane.Apply(ctx, `{apiVersion: v1, kind: ConfigMap, metadata: {name: tuning, namespace: default},
		data: {config: "{apiVersion: machineconfiguration.openshift.io/v1, kind: KubeletConfig}"}}`))
	plane.Go(func(ctx context.Context) error {
		return nodepool.Run(ctx, plane.Config, nodepool.Options{Release: "5.0.1"})
	})

	var before, after []*unstructured.Unstructured
	for seed := range uint64(2 * len(edits)) {
		p := controlplane.StaticPool(fmt.Sprint("p", seed), 2)
		p.Spec.OSImageStream.Name = "rhel-9"
		before = append(before, testenv.Must(convert.Unstructured(p))(t))
		edits[seed/2](p)
		if seed%2 == 1 {
			edits[rand.New(rand.NewPCG(seed, 0)).IntN(len(edits))](p)
		}
		after = append(after, testenv.Must(convert.Unstructured(p))(t))
	}
	old := settle(t, plane, before)
	predicted := predict(t, plane, after)
	require.Equal(t, sets.List(old.Difference(settle(t, plane, after))), sets.List(predicted))
	require.InDelta(t, old.Len()/2, predicted.Len(), float64(old.Len()/2-4), "both outcomes must be common")
}

var asTest = metav1.ApplyOptions{FieldManager: "test", Force: true}

// settle applies objects, and returns the names of the claims once every pool is ready and current.
func settle(t *testing.T, plane *controlplane.Plane, objects []*unstructured.Unstructured) sets.Set[string] {
	t.Helper()
	ctx, applier := testenv.Context(t), testenv.Must(ssa.NewForConfig(plane.Config))(t)
	for _, object := range objects {
		testenv.Must(applier.ApplyObject(ctx, object, asTest))(t)
	}
	require.NoError(t, testenv.Must(fleet.NewForConfig(plane.Config))(t).Wait(ctx, fleet.Selection{}, nil))
	names := sets.New[string]()
	for _, claim := range testenv.Must(testenv.Must(karpenter.NewForConfig(plane.Config))(t).NodeClaims().List(ctx, metav1.ListOptions{}))(t).Items {
		names.Insert(claim.Name)
	}
	return names
}

// predict returns the names of the claims that the plan says are replaced.
func predict(t *testing.T, plane *controlplane.Plane, objects []*unstructured.Unstructured) sets.Set[string] {
	t.Helper()
	predicted := sets.New[string]()
	for _, entry := range testenv.Must(plan.Make(t.Context(), plane.Config, objects, asTest))(t) {
		require.Empty(t, entry.Errors, entry.Name)
		for _, detail := range entry.Details {
			require.NotEmpty(t, detail.Fields, entry.Name)
			predicted.Insert(detail.NodeClaims...)
		}
	}
	return predicted
}
