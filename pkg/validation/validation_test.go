package validation_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/clientset/versioned/scheme"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/validation"
)

func ExampleCreate() {
	_, errs := validation.Create(
		&osacv1alpha1.BareMetalInstance{
			ObjectMeta: metav1.ObjectMeta{Name: "database"},
			Spec:       osacv1alpha1.BareMetalInstanceSpec{TemplateID: "rhel-9"},
		},
	)
	fmt.Println(errs[0].Field, errs[0].Type)
	// Output: spec.templateID Invalid value
}

func ExampleUpdate() {
	old := &osacv1alpha1.BareMetalInstance{
		ObjectMeta: metav1.ObjectMeta{Name: "database"},
		Spec:       osacv1alpha1.BareMetalInstanceSpec{HostType: "small", TemplateID: "rhel"},
	}
	changed := old.DeepCopy()
	changed.Spec.HostType = "large"
	_, errs := validation.Update(changed, old)
	fmt.Println(errs.ToAggregate())
	// Output: spec.hostType: Invalid value: "large": cannot be changed
}

func fields(_ *unstructured.Unstructured, errs field.ErrorList) (paths []string) {
	for _, err := range errs {
		if err.Field != "<nil>" {
			paths = append(paths, err.Field)
		}
	}
	return paths
}

func TestCases(t *testing.T) {
	for _, c := range fixture.Cases() {
		refused := fields(validation.Create(testenv.Decode[unstructured.Unstructured](t, string(c.Object))))
		require.Equal(t, c.Refused == "", len(refused) == 0, c.Name)
		require.Contains(t, fmt.Sprint(refused), c.Refused, c.Name)
	}
}

func TestCreateDefaultsAndLeavesItsInputAlone(t *testing.T) {
	pool := fixture.Pool("p")
	created, errs := validation.Create(pool)
	require.Empty(t, errs)
	testenv.RequireContains(t, created.Object["spec"], map[string]any{"disruption": map[string]any{"consolidateAfter": "0s"}})
	require.Equal(t, fixture.Pool("p"), pool)
}

func TestMetadataListsAndKinds(t *testing.T) {
	instance := fixture.Instance("Bad_Name")
	instance.Labels = map[string]string{"a": "b c"}
	instance.Spec.NetworkAttachments = []osacv1alpha1.NetworkAttachment{{SubnetRef: "a", Primary: true}, {SubnetRef: "a"}}
	require.Equal(t, []string{"metadata.name", "metadata.labels", "spec.networkAttachments[1]"}, fields(validation.Create(instance)))
	misspelled := testenv.Must(convert.Unstructured(fixture.Pool("p")))(t)
	misspelled.Object["spce"] = "x"
	require.Equal(t, []string{"spce"}, fields(validation.Create(misspelled)))
	require.Equal(t, []string{"kind"}, fields(validation.Create(&metav1.Table{})))
	require.Equal(t, []string{"kind"}, fields(validation.Create(nil)))
	require.Equal(t, []string{"kind"}, fields(validation.Update(fixture.Pool("p"), instance)))
}

func TestRatchetingAndStatus(t *testing.T) {
	old := fixture.Instance("i")
	old.Spec.TemplateID = "has-hyphen"
	changed := old.DeepCopy()
	changed.Spec.RestartTrigger, changed.Status.Phase = 1, "Nonsense"
	require.Empty(t, fields(validation.Update(changed, old)))
	require.Equal(t, []string{"status.phase"}, fields(validation.UpdateStatus(changed, old)))
	changed.Spec.TemplateID = "another-hyphen"
	require.Equal(t, []string{"spec.templateID"}, fields(validation.Update(changed, old)))
}

// The second promise: what a release stored, every later one opens whole.
func TestStoredObjectsStayValidAndWhole(t *testing.T) {
	for _, kind := range kinds.All() {
		require.Contains(t, fixture.StoredNames(), kind.Kind, "every kind needs a stored object")
	}
	for _, name := range fixture.StoredNames() {
		stored := testenv.Decode[unstructured.Unstructured](t, string(fixture.StoredJSON(name)))
		typed := testenv.Must(scheme.Scheme.New(stored.GroupVersionKind()))(t)
		require.NoError(t, yaml.UnmarshalStrict(fixture.StoredJSON(name), typed))
		created, errs := validation.Create(typed)
		require.Empty(t, errs, name)
		whole, errs := validation.UpdateStatus(typed, created)
		require.Empty(t, errs, name)
		require.Equal(t, stored, whole)
	}
}
