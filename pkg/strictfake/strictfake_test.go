package strictfake_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	k8stesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/cache"
	clocktesting "k8s.io/utils/clock/testing"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	machineconfigurationv1 "github.com/ironpool-dev/ironpool/api/machineconfiguration/v1"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	osacinformers "github.com/ironpool-dev/ironpool/informers/externalversions/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/strictfake"
)

func ExampleNewClientset() {
	ctx := context.Background()
	instances := strictfake.NewClientset(&osacv1alpha1.BareMetalInstance{
		ObjectMeta: metav1.ObjectMeta{Name: "database", Namespace: "default"},
		Spec:       osacv1alpha1.BareMetalInstanceSpec{HostType: "small", TemplateID: "rhel"},
	}).OsacV1alpha1().BareMetalInstances("default")

	_, err := instances.Patch(ctx, "database", types.MergePatchType, []byte(`{"spec":{"hostType":"large"}}`), metav1.PatchOptions{})
	fmt.Println(err)
	// Output: BareMetalInstance.osac.openshift.io "database" is invalid: spec.hostType: Invalid value: "large": cannot be changed
}

func ExampleClientset_PrependReactor() {
	cs := strictfake.NewClientset()
	cs.PrependReactor("get", "osimagestreams", func(k8stesting.Action) (bool, runtime.Object, error) {
		return true, nil, errors.New("the server is down")
	})
	_, err := cs.MachineconfigurationV1().OSImageStreams().Get(context.Background(), machineconfigurationv1.SingletonName, metav1.GetOptions{})
	fmt.Println(err, len(cs.Actions()))
	// Output: the server is down 1
}

func TestSeeds(t *testing.T) {
	ctx := t.Context()
	seeded := []karpenterv1beta1.OpenshiftNodePool{*fixture.FullPool(), *fixture.Pool("bare")}
	cs := strictfake.NewClientset(&karpenterv1beta1.OpenshiftNodePoolList{Items: seeded})
	pools := cs.KarpenterV1beta1().OpenshiftNodePools()
	require.Empty(t, cs.Actions())
	require.Equal(t, fixture.FullPool().Status, testenv.Must(pools.Get(ctx, "full", metav1.GetOptions{}))(t).Status)
	bare := testenv.Must(pools.Get(ctx, "bare", metav1.GetOptions{}))(t)
	require.EqualValues(t, "720h", bare.Spec.Template.Spec.ExpireAfter)
	require.NotEmpty(t, bare.UID)
	require.Equal(t, bare.ResourceVersion, testenv.Must(pools.Update(ctx, bare, metav1.UpdateOptions{}))(t).ResourceVersion)
	require.NoError(t, testenv.Gone(strictfake.NewClientset().KarpenterV1beta1().OpenshiftNodePools().Get(ctx, "bare", metav1.GetOptions{})))

	broken, badStatus, homeless := fixture.Instance("i"), fixture.Instance("i"), fixture.Instance("i")
	broken.Spec.TemplateID, badStatus.Status.Phase, homeless.Namespace = "has-hyphen", "Odd", ""
	require.Panics(t, func() { strictfake.NewClientset(broken) })
	for cause, seeds := range map[string][]runtime.Object{
		"spec.templateID": {broken}, "status.phase": {badStatus}, "metadata.namespace": {homeless},
		"already exists": {fixture.Stream(), fixture.Stream()}, "nil": {nil}, "not one of": {&metav1.Status{}},
	} {
		_, err := strictfake.New(strictfake.Options{}, seeds...)
		require.ErrorContains(t, err, cause)
	}
	planted := testenv.Must(strictfake.New(strictfake.Options{AllowInvalidSeeds: true}, broken))(t)
	found := testenv.Must(planted.Tracker().Get(osacv1alpha1.SchemeGroupVersion.WithResource("baremetalinstances"), "default", "i"))(t)
	require.Equal(t, broken.Spec, found.(*osacv1alpha1.BareMetalInstance).Spec)
}

func TestInjectedClock(t *testing.T) {
	ctx, start := t.Context(), time.Date(2040, 1, 1, 0, 0, 0, 0, time.UTC)
	clock := clocktesting.NewFakeClock(start)
	pools := testenv.Must(strictfake.New(strictfake.Options{Clock: clock}))(t).KarpenterV1beta1().OpenshiftNodePools()
	dry := testenv.Must(pools.Create(ctx, fixture.FullPool(), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}))(t)
	require.Equal(t, start, dry.CreationTimestamp.UTC())
	testenv.Must(pools.Create(ctx, fixture.FullPool(), metav1.CreateOptions{FieldManager: "first"}))(t)
	clock.Step(time.Hour)
	require.NoError(t, pools.Delete(ctx, "full", metav1.DeleteOptions{}))
	second := metav1.PatchOptions{FieldManager: "second"}
	pool := testenv.Must(pools.Patch(ctx, "full", types.MergePatchType, []byte(`{"spec":{"weight":2}}`), second))(t)
	require.Equal(t,
		[]time.Time{start, start, clock.Now(), clock.Now()},
		[]time.Time{
			pool.CreationTimestamp.UTC(),
			pool.ManagedFields[0].Time.UTC(),
			pool.ManagedFields[1].Time.UTC(),
			pool.DeletionTimestamp.UTC(),
		},
	)
	require.Equal(t, pool.ResourceVersion, testenv.Must(pools.Update(ctx, pool, metav1.UpdateOptions{}))(t).ResourceVersion)
}

// synctest fails a test that leaves a goroutine behind.
func TestUnreadWatchAndExpiry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := t.Context()
		instances := testenv.Must(strictfake.New(strictfake.Options{History: 10}, fixture.Instance("x"), fixture.Instance("y")))(t).OsacV1alpha1().
			BareMetalInstances("default")
		page := testenv.Must(instances.List(ctx, metav1.ListOptions{Limit: 1}))(t)
		from := metav1.ListOptions{ResourceVersion: page.ResourceVersion}
		late, never := testenv.Must(instances.Watch(ctx, from))(t), testenv.Must(instances.Watch(ctx, from))(t)
		defer never.Stop()
		defer late.Stop()
		for i := range 300 {
			testenv.Must(instances.Create(ctx, fixture.Instance(fmt.Sprint("i", i)), metav1.CreateOptions{}))(t)
		}
		for i := range 300 {
			require.Equal(t, fmt.Sprint("i", i), (<-late.ResultChan()).Object.(metav1.Object).GetName())
		}

		_, err := instances.List(ctx, metav1.ListOptions{Limit: 1, Continue: page.Continue})
		require.True(t, apierrors.IsResourceExpired(err), "%v", err)
		expired := testenv.Must(instances.Watch(ctx, from))(t)
		defer expired.Stop()
		require.True(t, apierrors.IsResourceExpired(apierrors.FromObject((<-expired.ResultChan()).Object)))
	})
}

func TestInformerLosesNoEventWhileStarting(t *testing.T) {
	for range 1000 {
		ctx, cancel := context.WithTimeout(t.Context(), testenv.Patience)
		cs, err := strictfake.New(strictfake.Options{AllowInvalidSeeds: true}, fixture.Instance("old"))
		require.NoError(t, err)
		instances, informer := cs.OsacV1alpha1().BareMetalInstances("default"), osacinformers.NewBareMetalInstanceInformer(cs, "", 0, nil)
		last := make(chan struct{})
		testenv.Must(informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc: func(any) {
				if slices.Contains(informer.GetStore().ListKeys(), "default/new") {
					select {
					case last <- struct{}{}:
					case <-ctx.Done():
					}
				}
			},
		}))(t)
		var running sync.WaitGroup
		running.Go(func() { informer.RunWithContext(ctx) })
		require.NoError(t, instances.Delete(ctx, "old", metav1.DeleteOptions{}))
		testenv.Must(instances.Create(ctx, fixture.Instance("new"), metav1.CreateOptions{}))(t)
		select {
		case <-last:
		case <-ctx.Done():
		}
		require.Equal(t, []string{"default/new"}, informer.GetStore().ListKeys())
		cancel()
		running.Wait()
	}
}
