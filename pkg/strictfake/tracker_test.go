package strictfake_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/fixture"
	"github.com/ironpool-dev/ironpool/internal/testenv"
	"github.com/ironpool-dev/ironpool/pkg/strictfake"
)

func TestTrackerWritesTheWholeObjectOrNothing(t *testing.T) {
	cs, resource := strictfake.NewClientset(), osacv1alpha1.SchemeGroupVersion.WithResource("baremetalinstances")
	tracker, instances := cs.Tracker(), cs.OsacV1alpha1().BareMetalInstances("default")
	stored := func() *osacv1alpha1.BareMetalInstance {
		return testenv.Must(instances.Get(t.Context(), "i", metav1.GetOptions{}))(t)
	}

	instance := fixture.Instance("i")
	instance.Finalizers, instance.Status.Phase = []string{"example.com/hold"}, "Odd"
	require.ErrorContains(t, tracker.Create(resource, instance, "default"), "status.phase")
	instance.Status.Phase = osacv1alpha1.PhaseAllocating
	require.NoError(t, tracker.Create(resource, instance, "default"))
	before := stored()
	require.Equal(t, instance.Status, before.Status)

	update := func(templateID string, phase osacv1alpha1.Phase) error {
		changed := stored()
		changed.Spec.TemplateID, changed.Status.Phase = templateID, phase
		return tracker.Update(resource, changed, "default")
	}
	require.ErrorContains(t, update("has-hyphen", osacv1alpha1.PhaseReady), "spec.templateID")
	require.ErrorContains(t, update("other", "Odd"), "status.phase")
	require.Equal(t, before, stored())
	require.NoError(t, update("other", osacv1alpha1.PhaseReady))
	require.Equal(t, "other", stored().Spec.TemplateID)
	require.Equal(t, osacv1alpha1.PhaseReady, stored().Status.Phase)

	require.NoError(t, tracker.Delete(resource, "default", "i"))
	released := stored()
	released.Finalizers, released.Status.Phase = nil, osacv1alpha1.PhaseDeleting
	require.NoError(t, tracker.Update(resource, released, "default"))
	require.NoError(t, testenv.Gone(instances.Get(t.Context(), "i", metav1.GetOptions{})))
}
