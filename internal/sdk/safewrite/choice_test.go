package safewrite_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
)

const choice = "selector: {hostSelector: {a: b}}, inventorylabels: {c: d}, inventorypersistentlabels: {}"

// The CRD lets these fields come and go, and the hub then provisions the host again.
func TestAnUpdateKeepsTheSelectorAndTheLabelsOfAHost(t *testing.T) {
	eachDoor(t, shared.Plane(t).Config, func(t *testing.T, through door) {
		stored := store(t, strings.Replace(running, "future: spec", choice, 1))
		before := stored()
		require.NoError(t, change(t, through, fixture.Instance("i"), func(i *instance) { i.Spec = desired(`{"a":1}`) }))
		require.Equal(t, before.Object["spec"], stored().Object["spec"])

		stored = store(t, running)
		before = stored()
		require.NoError(t, change(t, through, fixture.Instance("i"), func(i *instance) { i.Spec.InventoryLabels = map[string]string{} }))
		require.Equal(t, before.Object["spec"], stored().Object["spec"])
		label := func(i *instance) { i.Spec.InventoryLabels = map[string]string{"a": "b"} }
		require.ErrorContains(t, change(t, through, fixture.Instance("i"), label), "spec.inventorylabels cannot be added")
		narrow := func(i *instance) { i.Spec.Selector = &osacv1alpha1.Selector{HostSelector: map[string]string{"a": "b"}} }
		require.ErrorContains(t, change(t, through, fixture.Instance("i"), narrow), "spec.selector cannot be added")

		store(t, strings.Replace(running, "host-1", `""`, 1))
		require.NoError(t, change(t, through, fixture.Instance("i"), label), "it has no host yet")
	})
}

func TestAnApplyKeepsTheSelectorAndTheLabelsOfAHost(t *testing.T) {
	config := shared.Plane(t).Config
	instances := versioned.NewForConfigOrDie(config).OsacV1alpha1().BareMetalInstances("default")
	apply := func(spec string) (*instance, error) {
		manifest := testenv.Decode[unstructured.Unstructured](t, `{apiVersion: osac.openshift.io/v1alpha1, kind: BareMetalInstance, metadata: {name: i},
			spec: {hostType: fc430, templateID: t, externalHostID: host-1, `+spec+"}}")
		return instances.Patch(t.Context(), "i", types.ApplyPatchType, testenv.Must(manifest.MarshalJSON())(t), forced.ToPatchOptions())
	}

	testenv.Wipe(t, config)
	before := testenv.Must(apply(choice))(t)
	require.Equal(t, before.Spec, testenv.Must(apply(""))(t).Spec)

	testenv.Wipe(t, config)
	before = testenv.Must(apply(""))(t)
	require.Equal(t, before.Spec, testenv.Must(apply("inventorylabels: {}"))(t).Spec)
	_, err := apply("inventorypersistentlabels: {a: b}")
	require.ErrorContains(t, err, "spec.inventorypersistentlabels cannot be added")
}
