package baremetal_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ironpool-dev/ironpool/api/crds"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	osacac "github.com/ironpool-dev/ironpool/applyconfiguration/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	osacclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/fixture"
	"github.com/ironpool-dev/ironpool/internal/testenv"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
	"github.com/ironpool-dev/ironpool/pkg/strictfake"
)

type client = osacclient.BareMetalInstanceInterface

var forced = metav1.ApplyOptions{FieldManager: "test", Force: true}

func config(name string) *osacac.BareMetalInstanceApplyConfiguration {
	return osacac.BareMetalInstance(name, "default").WithSpec(osacac.BareMetalInstanceSpec().WithHostType("small").WithTemplateID("rhel"))
}

func allocate(ctx context.Context, instances client, name string) error {
	_, err := instances.Patch(ctx, name, types.MergePatchType, []byte(`{"spec":{"externalHostID":"host-1","hostClass":"openstack"}}`),
		metav1.PatchOptions{FieldManager: "hub-operator"})
	return err
}

func ExampleApply() {
	ctx, instances := context.Background(), strictfake.NewClientset().OsacV1alpha1().BareMetalInstances("default")
	database := osacac.BareMetalInstance("database", "default").WithSpec(osacac.BareMetalInstanceSpec().WithHostType("small").WithTemplateID("rhel"))
	options := metav1.ApplyOptions{FieldManager: "my-script", Force: true}
	if _, err := baremetal.Apply(ctx, instances, database, options); err != nil {
		panic(err)
	}
	if err := allocate(ctx, instances, "database"); err != nil { // as the hub's operator would
		panic(err)
	}
	instance, err := baremetal.Apply(ctx, instances, database, options)
	fmt.Println(instance.Spec.ExternalHostID, err)
	// Output: host-1 <nil>
}

// raced lets another writer in between Apply's read and its write.
type raced struct {
	client
	between func()
}

func (r *raced) Get(ctx context.Context, name string, options metav1.GetOptions) (*osacv1alpha1.BareMetalInstance, error) {
	instance, err := r.client.Get(ctx, name, options)
	if between := r.between; between != nil {
		r.between = nil
		between()
	}
	return instance, err
}

// hub serves our CRD, or one of upstream's.
func hub(t *testing.T, upstream string) client {
	crd := crds.BareMetalInstance()
	if upstream != "" {
		crd = testenv.UpstreamCRD(t, upstream)
	}
	plane := testenv.Plane(t)
	require.NoError(t, crds.Install(testenv.Context(t), plane.Config, crd))
	if upstream == "baremetalinstances-2026-06" {
		require.NoError(t, plane.Apply(testenv.Context(t), `{apiVersion: osac.openshift.io/v1alpha1, kind: BareMetalInstance,
			metadata: {name: old, namespace: default}, spec: {hostType: small, templateID: rhel, externalHostID: host-1, networkClass: flat}}`))
	}
	return versioned.NewForConfigOrDie(plane.Config).OsacV1alpha1().BareMetalInstances("default")
}

func TestApply(t *testing.T) {
	for name, connect := range map[string]func(*testing.T) client{
		"strictfake":     func(*testing.T) client { return strictfake.NewClientset().OsacV1alpha1().BareMetalInstances("default") },
		"our CRD":        func(t *testing.T) client { return hub(t, "") },
		"upstream's CRD": func(t *testing.T) client { return hub(t, "baremetalinstances") },
	} {
		t.Run(name, func(t *testing.T) {
			instances := connect(t)
			losesNoAllocation(t, instances)
			keepsTheOperatorsFields(t, instances)
			keepsThemWithoutManagedFields(t, instances)
			keepsParameterBytes(t, instances)
			sendsPrimary(t, instances)
			switchesPower(t, instances)
		})
	}
}

func losesNoAllocation(t *testing.T, instances client) {
	ctx := testenv.Context(t)
	for i := range 100 {
		name := fmt.Sprint("raced-", i)
		create := func() { testenv.Must(baremetal.Apply(ctx, instances, config(name), forced))(t) }
		allocated := make(chan error, 1)
		racing := &raced{client: instances, between: func() { allocated <- allocate(ctx, instances, name) }}
		switch i % 3 {
		case 0:
			create()
		case 1: // even the instance is made after the read
			racing.between = func() { create(); allocated <- allocate(ctx, instances, name) }
		case 2:
			create()
			racing.between = nil
			go func() { allocated <- allocate(ctx, instances, name) }()
		}
		changed := config(name)
		changed.Spec.WithRunStrategy(osacv1alpha1.RunStrategyAlways).WithExternalHostID("")
		testenv.Must(baremetal.Apply(ctx, racing, changed, forced))(t)
		require.NoError(t, <-allocated)
		spec := testenv.Must(instances.Get(ctx, name, metav1.GetOptions{}))(t).Spec
		require.Equal(t, "host-1 openstack Always", fmt.Sprint(spec.ExternalHostID, " ", spec.HostClass, " ", spec.RunStrategy), name)
	}
}

func keepsTheOperatorsFields(t *testing.T, instances client) {
	ctx, owning := testenv.Context(t), config("owned")
	owning.Spec.WithExternalHostID("host-2").WithHostClass("openstack")
	_, err := baremetal.Apply(ctx, instances, owning, forced)
	require.ErrorIs(t, err, baremetal.ErrOperatorField)

	// After a plain apply of them, leaving them out would remove them.
	before := testenv.Must(instances.Apply(ctx, owning, forced))(t)
	plain := config("owned")
	require.Equal(t, before, testenv.Must(baremetal.Apply(ctx, instances, plain, forced))(t))
	require.Equal(t, config("owned"), plain)

	plain.Spec.WithTemplateID("other")
	_, err = baremetal.Apply(ctx, instances, plain, metav1.ApplyOptions{FieldManager: "rival"})
	require.True(t, apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict), "%v", err)
	_, err = baremetal.Apply(ctx, instances, plain.WithResourceVersion("1"), forced)
	require.True(t, apierrors.IsConflict(err), "%v", err)
}

// skipping reads as fastclient does with SkipManagedFields.
type skipping struct{ client }

func (s skipping) Get(ctx context.Context, name string, options metav1.GetOptions) (*osacv1alpha1.BareMetalInstance, error) {
	instance, err := s.client.Get(ctx, name, options)
	if err == nil {
		instance.ManagedFields = nil
	}
	return instance, err
}

func keepsThemWithoutManagedFields(t *testing.T, instances client) {
	ctx, owning := testenv.Context(t), config("skipped")
	owning.Spec.WithExternalHostID("host-3").WithHostClass("openstack").WithTemplateParameters("{}")
	before := testenv.Must(instances.Apply(ctx, owning, forced))(t)
	require.Equal(t, before, testenv.Must(baremetal.Apply(ctx, skipping{instances}, config("skipped"), forced))(t))
}

func keepsParameterBytes(t *testing.T, instances client) {
	ctx, instance := testenv.Context(t), fixture.Instance("parameters")
	instance.Spec = osacv1alpha1.BareMetalInstanceSpec{HostType: "small", TemplateID: "rhel", TemplateParameters: `{ "b": 1, "a": 2 }`}
	testenv.Must(instances.Create(ctx, instance, metav1.CreateOptions{}))(t)
	for _, step := range [][2]string{{`{"a":2,"b":1}`, `{ "b": 1, "a": 2 }`}, {`{"c": 3, "a": 2}`, `{"a":2,"c":3}`}, {`{}`, ``}} {
		changed := config("parameters")
		changed.Spec.WithTemplateParameters(step[0])
		require.Equal(t, step[1], testenv.Must(baremetal.Apply(ctx, instances, changed, forced))(t).Spec.TemplateParameters)
	}

	instance.Name = "emptied"
	testenv.Must(instances.Create(ctx, instance, metav1.CreateOptions{}))(t)
	emptied := config("emptied")
	emptied.Spec.WithTemplateParameters("")
	require.Equal(t, "{}", testenv.Must(baremetal.Apply(ctx, instances, emptied, forced))(t).Spec.TemplateParameters, "the creator's must not stay")
}

func sendsPrimary(t *testing.T, instances client) {
	two := config("attached")
	two.Spec.WithNetworkAttachments(osacac.NetworkAttachment().WithSubnetRef("a").WithPrimary(true), osacac.NetworkAttachment().WithSubnetRef("b"))
	require.Len(t, testenv.Must(baremetal.Apply(testenv.Context(t), instances, two, forced))(t).Spec.NetworkAttachments, 2)
}

func switchesPower(t *testing.T, instances client) {
	ctx, options := testenv.Context(t), metav1.PatchOptions{FieldManager: "test"}
	require.EqualValues(t, "Halted", testenv.Must(baremetal.PowerOff(ctx, instances, "raced-0", options))(t).Spec.RunStrategy)
	require.EqualValues(t, "Always", testenv.Must(baremetal.PowerOn(ctx, instances, "raced-0", options))(t).Spec.RunStrategy)
	racing := &raced{instances, func() { testenv.Must(baremetal.Restart(ctx, instances, "raced-0", options))(t) }}
	spec := testenv.Must(baremetal.Restart(ctx, racing, "raced-0", options))(t).Spec
	require.EqualValues(t, 2, spec.RestartTrigger)
	require.Equal(t, "host-1", spec.ExternalHostID)
}

func TestOlderHub(t *testing.T) {
	instances, ctx := hub(t, "baremetalinstances-2026-06"), testenv.Context(t)
	require.Equal(t, "host-1", testenv.Must(baremetal.Apply(ctx, instances, config("old"), forced))(t).Spec.ExternalHostID)
	halted := testenv.Must(baremetal.PowerOff(ctx, instances, "old", metav1.PatchOptions{}))(t)
	require.Contains(t, fmt.Sprint(halted.ManagedFields), "f:networkClass", "the field that we lack is still there")

	_, err := baremetal.Restart(ctx, instances, "old", metav1.PatchOptions{})
	require.ErrorContains(t, err, `unknown field "spec.restartTrigger"`)
	attached := config("old")
	attached.Spec.WithNetworkAttachments(osacac.NetworkAttachment().WithSubnetRef("a"))
	_, err = baremetal.Apply(ctx, instances, attached, forced)
	require.ErrorContains(t, err, "spec.networkAttachments")
}
