package plan_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/plan"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

func TestShrinkingABareMetalPoolWipesHosts(t *testing.T) {
	config, options := fakecluster.Start(t, fakecluster.Options{}).Config(), metav1.ApplyOptions{FieldManager: "test"}
	hostPool := func(hostSets string) *unstructured.Unstructured {
		return testenv.Decode[unstructured.Unstructured](t, fmt.Sprintf(
			"{apiVersion: osac.openshift.io/v1alpha1, kind: BareMetalPool, metadata: {name: p}, spec: {hostSets: [%s]}}", hostSets))
	}
	stored := hostPool("{hostType: a, replicas: 3}, {hostType: b, replicas: 2}")
	testenv.Must(testenv.Must(ssa.NewForConfig(config))(t).ApplyObject(t.Context(), stored, options))(t)

	for hostSets, want := range map[string]int{
		"{hostType: a, replicas: 3}, {hostType: b, replicas: 9}": 0,
		"{hostType: a, replicas: 1}, {hostType: b, replicas: 9}": 2,
		"{hostType: b, replicas: 1}":                             4,
	} {
		entry := testenv.Must(plan.Make(t.Context(), config, []*unstructured.Unstructured{hostPool(hostSets)}, options))(t)[0]
		require.Empty(t, entry.Errors)
		wiped := 0
		for _, detail := range entry.Details {
			require.Equal(t, plan.ReprovisionsHost, detail.Effect)
			wiped += detail.Count
		}
		require.Equal(t, want, wiped, hostSets)
		require.Equal(t, want > 0, entry.Disrupts())
	}
}
