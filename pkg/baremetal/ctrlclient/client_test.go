package ctrlclient_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	osacac "github.com/ironpool-dev/ironpool/applyconfiguration/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/clientset/versioned/scheme"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
	"github.com/ironpool-dev/ironpool/pkg/baremetal/ctrlclient"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
)

func TestOnAControllerRuntimeClient(t *testing.T) {
	plane, ctx := testplane.OurHub.Plane(t), testenv.Context(t)
	hub := testenv.Must(plane.StartHubOperator(simulate.HubOptions{}))(t)
	stripped := cache.Options{Scheme: scheme.Scheme, DefaultTransform: cache.TransformStripManagedFields()}
	cached := testenv.Must(cache.New(plane.Config, stripped))(t)
	testenv.Background(t, cached.Start)
	require.True(t, cached.WaitForCacheSync(ctx))
	// As a manager's client, this one reads from the cache.
	instances := ctrlclient.Instances(
		testenv.Must(client.New(plane.Config, client.Options{Scheme: scheme.Scheme, Cache: &client.CacheOptions{Reader: cached}}))(t),
		"default",
	)
	direct := testenv.Must(client.NewWithWatch(plane.Config, client.Options{Scheme: scheme.Scheme}))(t)
	await := func(state baremetal.State) *osacv1alpha1.BareMetalInstance {
		return testenv.Must(baremetal.WaitState(ctx, ctrlclient.Instances(direct, "default"), "database", state))(t)
	}

	config := osacac.BareMetalInstance("database", "default").WithLabels(map[string]string{"app": "database"}).
		WithSpec(osacac.BareMetalInstanceSpec().WithHostType("small").WithTemplateID("rhel").WithTemplateParameters(`{"a":1}`))
	for range 30 { // while the operator allocates
		testenv.Must(baremetal.Apply(ctx, instances, config, metav1.ApplyOptions{FieldManager: "test", Force: true}))(t)
	}
	running := await(baremetal.StateRunning)
	testenv.Must(baremetal.Restart(ctx, instances, "database", metav1.PatchOptions{}))(t)
	await(baremetal.StateRunning)
	testenv.Must(baremetal.PowerOff(ctx, instances, "database", metav1.PatchOptions{}))(t)
	await(baremetal.StateStopped)
	_, err := baremetal.WaitState(ctx, instances, "database", baremetal.StateStopped)
	require.ErrorContains(t, err, "NewWithWatch")

	update := func(parameters string) (result controllerutil.OperationResult) {
		testenv.Eventually(t, func() (err error) {
			instance := &osacv1alpha1.BareMetalInstance{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "database"}}
			result, err = controllerutil.CreateOrUpdate(ctx, direct, instance, func() (err error) {
				*instance, err = baremetal.WithSpec(instance, osacv1alpha1.BareMetalInstanceSpec{
					HostType: "small", TemplateID: "rhel", TemplateParameters: parameters, RunStrategy: osacv1alpha1.RunStrategyHalted,
				})
				return err
			})
			return err
		})
		return result
	}
	require.Equal(t, controllerutil.OperationResultNone, update(`{ "a": 1 }`))
	require.Equal(t, controllerutil.OperationResultUpdated, update(`{"a":2}`))
	require.Equal(t, running.Spec.ExternalHostID, await(baremetal.StateStopped).Spec.ExternalHostID)
	require.Equal(t, simulate.Host{Provisions: 2, Parameters: `{"a":2}`, Reboots: 1}, hub.Host(running.UID))

	other := testenv.Must(instances.Create(ctx, fixture.Instance("other"), metav1.CreateOptions{}))(t)
	selected := metav1.ListOptions{LabelSelector: "app=database"}
	require.Len(t, testenv.Must(instances.List(ctx, selected))(t).Items, 1)
	require.True(t, apierrors.IsConflict(instances.Delete(ctx, "other", *metav1.NewPreconditionDeleteOptions("another"))))
	require.NoError(t, instances.DeleteCollection(ctx, metav1.DeleteOptions{}, selected))
	testenv.Eventually(t, func() error { return testenv.Gone(instances.Get(ctx, "database", metav1.GetOptions{})) })
	require.Equal(t, other.UID, testenv.Must(instances.Get(ctx, "other", metav1.GetOptions{}))(t).UID)
}

func TestApplyRecoversFromACacheThatLacksTheInstance(t *testing.T) {
	cluster := fakecluster.Start(t, fakecluster.Options{Objects: []runtime.Object{fixture.Instance("db")}})
	mine := map[string]string{"app": "mine"}
	filtered := testenv.Must(cache.New(cluster.Config(), cache.Options{Scheme: scheme.Scheme, DefaultLabelSelector: labels.SelectorFromSet(mine)}))(t)
	testenv.Background(t, filtered.Start)
	require.True(t, filtered.WaitForCacheSync(t.Context()))
	c := testenv.Must(client.New(cluster.Config(), client.Options{Scheme: scheme.Scheme, Cache: &client.CacheOptions{Reader: filtered}}))(t)

	desired := osacac.BareMetalInstance("db", "default").WithLabels(mine)
	applied := testenv.Must(baremetal.Apply(t.Context(), ctrlclient.Instances(c, "default"), desired, metav1.ApplyOptions{FieldManager: "me"}))(t)
	require.Equal(t, mine, applied.Labels)
	patches := slices.DeleteFunc(cluster.Requests(), func(request fakecluster.Request) bool { return request.Verb != "patch" })
	require.Len(t, patches, 3, "the refused apply, the read, and the apply")
}
