package strictfake_test

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	clienttesting "k8s.io/client-go/testing"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/kinds/allcrds"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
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

var instanceResource = osacv1alpha1.SchemeGroupVersion.WithResource("baremetalinstances")

func TestTrackerWriteIsOneEventWithItsStatus(t *testing.T) {
	writes := map[string]func(clienttesting.ObjectTracker, *osacv1alpha1.BareMetalInstance) error{
		"update": func(tracker clienttesting.ObjectTracker, instance *osacv1alpha1.BareMetalInstance) error {
			return tracker.Update(instanceResource, instance, "default")
		},
		"apply": func(tracker clienttesting.ObjectTracker, instance *osacv1alpha1.BareMetalInstance) error {
			instance.SetGroupVersionKind(osacv1alpha1.SchemeGroupVersion.WithKind("BareMetalInstance"))
			return tracker.Apply(instanceResource, instance, "default", metav1.PatchOptions{FieldManager: "test", Force: new(true)})
		},
	}
	for name, write := range writes {
		t.Run(name, func(t *testing.T) {
			cs := strictfake.NewClientset(fixture.Instance("i"))
			instances := cs.OsacV1alpha1().BareMetalInstances("default")
			instance := testenv.Must(instances.Get(t.Context(), "i", metav1.GetOptions{}))(t)
			events := testenv.Must(instances.Watch(t.Context(), metav1.ListOptions{ResourceVersion: instance.ResourceVersion}))(t).ResultChan()

			instance.Spec.TemplateID, instance.Status.Phase = "other", osacv1alpha1.PhaseReady
			require.NoError(t, write(cs.Tracker(), instance))
			require.NoError(t, instances.Delete(t.Context(), "i", metav1.DeleteOptions{}))

			written := (<-events).Object.(*osacv1alpha1.BareMetalInstance)
			require.Equal(t, "other", written.Spec.TemplateID)
			require.Equal(t, osacv1alpha1.PhaseReady, written.Status.Phase)
			require.Equal(t, watch.Deleted, (<-events).Type)
		})
	}
}

func TestSeededObjectCanBeUpdatedUntilItIsStale(t *testing.T) {
	for _, version := range []string{"", "1"} {
		pool := fixture.Pool("p")
		pool.ResourceVersion = version
		pools := strictfake.NewClientset(pool).KarpenterV1beta1().OpenshiftNodePools()

		pool.Labels = map[string]string{"a": "b"}
		updated := testenv.Must(pools.Update(t.Context(), pool, metav1.UpdateOptions{}))(t)
		require.Equal(t, pool.Labels, updated.Labels)
		require.Equal(t, version, pool.ResourceVersion, "the argument is not changed")

		_, err := pools.Update(t.Context(), pool, metav1.UpdateOptions{})
		require.True(t, apierrors.IsConflict(err), "%v", err)
	}
}

// A bubble panics if a goroutine is left. The methods are found by name, so that a new kind cannot be missed.
func TestWatchOfEveryKindEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cs, watched := strictfake.NewClientset(fixture.Pool("unread")), 0
		for _, group := range reflect.ValueOf(cs).Methods() {
			if group.Type().NumIn() > 0 || group.Type().NumOut() != 1 {
				continue
			}
			if !strings.Contains(group.Type().Out(0).PkgPath(), "clientset/versioned/typed") {
				continue
			}
			for method, getter := range group.Call(nil)[0].Methods() {
				if method.Name == "RESTClient" {
					continue
				}
				namespace := slices.Repeat([]reflect.Value{reflect.ValueOf("default")}, getter.Type().NumIn())
				client := getter.Call(namespace)[0].Interface().(interface {
					Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
				})
				testenv.Must(client.Watch(t.Context(), metav1.ListOptions{}))(t)
				watched++
			}
		}
		require.Len(t, allcrds.All(), watched)
	})
}

func TestDeleteCollectionTakesMoreThanAPage(t *testing.T) {
	seeds := make([]runtime.Object, 10_001)
	for i := range seeds {
		seeds[i] = fixture.Instance(fmt.Sprint("i", i))
	}
	instances := testenv.Must(strictfake.New(strictfake.Options{AllowInvalidSeeds: true}, seeds...))(t).OsacV1alpha1().
		BareMetalInstances("default")
	require.NoError(t, instances.DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	require.Empty(t, testenv.Must(instances.List(t.Context(), metav1.ListOptions{}))(t).Items)
}

func TestSeedKeepsItsManagersAndOnlyAChangeOfThemIsAWrite(t *testing.T) {
	ctx := t.Context()
	first := strictfake.NewClientset().KarpenterV1beta1().OpenshiftNodePools()
	exported := testenv.Must(first.Create(ctx, fixture.Pool("p"), metav1.CreateOptions{FieldManager: "author"}))(t)
	pools := strictfake.NewClientset(exported).KarpenterV1beta1().OpenshiftNodePools()
	seeded := testenv.Must(pools.Get(ctx, "p", metav1.GetOptions{}))(t)
	require.Equal(t, exported.ManagedFields, seeded.ManagedFields)

	require.Equal(t, seeded, testenv.Must(pools.Update(ctx, seeded, metav1.UpdateOptions{}))(t))

	seeded.ManagedFields[0].Manager = "heir"
	renamed := testenv.Must(pools.Update(ctx, seeded, metav1.UpdateOptions{}))(t)
	require.Equal(t, "heir", renamed.ManagedFields[0].Manager)
	require.NotEqual(t, seeded.ResourceVersion, renamed.ResourceVersion)
}
