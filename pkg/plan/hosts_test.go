package plan_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/plan"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

func TestShrinkingABareMetalPoolCountsOnlyHosts(t *testing.T) {
	hostPool := func(hostSets string) *unstructured.Unstructured {
		return testenv.Decode[unstructured.Unstructured](t, fmt.Sprintf(
			"{apiVersion: osac.openshift.io/v1alpha1, kind: BareMetalPool, metadata: {name: p}, spec: {hostSets: [%s]}}", hostSets))
	}
	config, options := fakecluster.Start(t, fakecluster.Options{}).Config(), metav1.ApplyOptions{FieldManager: "test"}
	stored := hostPool("{hostType: a, replicas: 3}, {hostType: b, replicas: 3}")
	stored = testenv.Must(testenv.Must(ssa.NewForConfig(config))(t).ApplyObject(t.Context(), stored, options))(t).Object
	for i, spec := range []osacv1alpha1.BareMetalInstanceSpec{
		{HostType: "a", TemplateID: "t", ExternalHostID: "1"}, {HostType: "a", TemplateID: "t", ExternalHostID: "2"}, {HostType: "a", TemplateID: "t", ExternalHostID: "3"},
		{HostType: "b", TemplateID: "noop", ExternalHostID: "4"}, {HostType: "b", TemplateID: "noop"}, {HostType: "b", TemplateID: "noop"},
	} {
		member := &osacv1alpha1.BareMetalInstance{Spec: spec}
		member.Name, member.Labels = fmt.Sprint("i", i), map[string]string{osacv1alpha1.LabelPoolID: string(stored.GetUID())}
		testenv.Must(versioned.NewForConfigOrDie(config).OsacV1alpha1().BareMetalInstances("default").Create(t.Context(), member, metav1.CreateOptions{}))(t)
	}

	for hostSets, want := range map[string]string{
		"{hostType: a, replicas: 3}, {hostType: b, replicas: 9}": "",
		"{hostType: a, replicas: 1}, {hostType: b, replicas: 9}": "wipes and gives back 2 hosts",
		"{hostType: a, replicas: 3}, {hostType: b, replicas: 1}": "gives back up to 1 hosts unwiped",
		"{hostType: a, replicas: 3}":                             "gives back 1 hosts unwiped",
	} {
		entry := testenv.Must(plan.Make(t.Context(), config, plan.Options{Objects: []*unstructured.Unstructured{hostPool(hostSets)}, Apply: options}))(t).Entries[0]
		require.Empty(t, entry.Errors)
		require.Equal(t, want != "", entry.Disrupts(), hostSets)
		require.Contains(t, fmt.Sprint(entry.Details), want)
	}
}
