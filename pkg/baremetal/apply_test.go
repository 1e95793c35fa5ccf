package baremetal_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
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
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
	"github.com/ironpool-dev/ironpool/pkg/strictfake"
)

type client = osacclient.BareMetalInstanceInterface

var forced = metav1.ApplyOptions{FieldManager: "test", Force: true}

func allocate(ctx context.Context, instances client, name string) error {
	_, err := instances.Patch(ctx, name, types.MergePatchType, []byte(`{"spec":{"externalHostID":"host-1","hostClass":"openstack"}}`),
		metav1.PatchOptions{FieldManager: "hub-operator"})
	return err
}

func ExampleApply() {
	ctx, instances := context.Background(), strictfake.NewClientset().OsacV1alpha1().BareMetalInstances("default")
	database := osacac.BareMetalInstance("database", "default").
		WithSpec(osacac.BareMetalInstanceSpec().WithHostType("small").WithTemplateID("rhel"))
	options := metav1.ApplyOptions{FieldManager: "my-script", Force: true}
	if _, err := baremetal.Apply(ctx, instances, database, options); err != nil {
		panic(err)
	}
	allocation := []byte(`{"spec":{"externalHostID":"host-1"}}`) // as the hub's operator would
	if _, err := instances.Patch(ctx,
		"database",
		types.MergePatchType,
		allocation,
		metav1.PatchOptions{FieldManager: "operator"},
	); err != nil {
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

// hub is a client with the schema that it talks to.
type hub struct {
	client
	schema testplane.HubSchema
}

func (h hub) config(name string) *osacac.BareMetalInstanceApplyConfiguration {
	return osacac.BareMetalInstance(name, "default").WithSpec(h.schema.WithHost(osacac.BareMetalInstanceSpec().WithTemplateID("rhel")))
}

func (h hub) instance(t *testing.T, name string) *osacv1alpha1.BareMetalInstance {
	return testenv.Must(convert.To[osacv1alpha1.BareMetalInstance](h.config(name)))(t)
}

func connect(plane *controlplane.Plane, schema testplane.HubSchema) hub {
	return hub{versioned.NewForConfigOrDie(plane.Config).OsacV1alpha1().BareMetalInstances("default"), schema}
}

func TestApply(t *testing.T) {
	test := func(t *testing.T, instances hub) {
		losesNoAllocation(t, instances)
		keepsTheOperatorsFields(t, instances)
		keepsThemWithoutManagedFields(t, instances)
		keepsParameterBytes(t, instances)
		if instances.schema != testplane.JuneHub {
			sendsPrimary(t, instances)
			switchesPower(t, instances)
		}
	}
	t.Run("strictfake", func(t *testing.T) {
		test(t, hub{strictfake.NewClientset().OsacV1alpha1().BareMetalInstances("default"), testplane.OurHub})
	})
	testplane.EachHubSchema(t, func(t *testing.T, schema testplane.HubSchema) { test(t, connect(schema.Plane(t), schema)) })
}

func losesNoAllocation(t *testing.T, instances hub) {
	ctx := testenv.Context(t)
	for i := range 100 {
		name := fmt.Sprint("raced-", i)
		create := func() { testenv.Must(baremetal.Apply(ctx, instances, instances.config(name), forced))(t) }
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
		changed := instances.config(name)
		changed.Spec.WithRunStrategy(osacv1alpha1.RunStrategyAlways).WithExternalHostID("")
		testenv.Must(baremetal.Apply(ctx, racing, changed, forced))(t)
		require.NoError(t, <-allocated)
		spec := testenv.Must(instances.Get(ctx, name, metav1.GetOptions{}))(t).Spec
		require.Equal(t, "host-1 openstack Always", fmt.Sprint(spec.ExternalHostID, " ", spec.HostClass, " ", spec.RunStrategy), name)
	}
}

func keepsTheOperatorsFields(t *testing.T, instances hub) {
	ctx, owning := testenv.Context(t), instances.config("owned")
	owning.Spec.WithExternalHostID("host-2").WithExternalHostName("rack-2").WithHostClass("openstack")
	_, err := baremetal.Apply(ctx, instances, owning, forced)
	require.ErrorIs(t, err, baremetal.ErrOperatorField)

	named := instances.config("owned")
	named.Spec.WithExternalHostName("mine")
	_, err = baremetal.Apply(ctx, instances, named, forced)
	require.ErrorIs(t, err, baremetal.ErrOperatorField)

	// After a plain apply of them, leaving them out would remove them.
	before := testenv.Must(instances.Apply(ctx, owning, forced))(t)
	plain := instances.config("owned")
	require.Equal(t, before, testenv.Must(baremetal.Apply(ctx, instances, plain, forced))(t))
	require.Equal(t, instances.config("owned"), plain)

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

func keepsThemWithoutManagedFields(t *testing.T, instances hub) {
	ctx, owning := testenv.Context(t), instances.config("skipped")
	owning.Spec.WithExternalHostID("host-3").WithExternalHostName("rack-2").WithHostClass("openstack").WithTemplateParameters("{}")
	before := testenv.Must(instances.Apply(ctx, owning, forced))(t)
	require.Equal(t, before, testenv.Must(baremetal.Apply(ctx, skipping{instances}, instances.config("skipped"), forced))(t))
}

func keepsParameterBytes(t *testing.T, instances hub) {
	ctx, instance := testenv.Context(t), instances.instance(t, "parameters")
	instance.Spec.TemplateParameters = `{ "b": 1, "a": 2 }`
	testenv.Must(instances.Create(ctx, instance, metav1.CreateOptions{}))(t)
	for _, step := range [][2]string{{`{"a":2,"b":1}`, `{ "b": 1, "a": 2 }`}, {`{"c": 3, "a": 2}`, `{"a":2,"c":3}`}, {`{}`, ``}} {
		changed := instances.config("parameters")
		changed.Spec.WithTemplateParameters(step[0])
		require.Equal(t, step[1], testenv.Must(baremetal.Apply(ctx, instances, changed, forced))(t).Spec.TemplateParameters)
	}

	instance.Name = "emptied"
	testenv.Must(instances.Create(ctx, instance, metav1.CreateOptions{}))(t)
	emptied := instances.config("emptied")
	emptied.Spec.WithTemplateParameters("")
	require.Equal(t,
		"{}",
		testenv.Must(baremetal.Apply(ctx, instances, emptied, forced))(t).Spec.TemplateParameters,
		"the creator's must not stay",
	)
}

func sendsPrimary(t *testing.T, instances hub) {
	lists := [][]osacv1alpha1.NetworkAttachment{{{SubnetRef: "a"}}, {{SubnetRef: "a", Primary: true}}}
	if instances.schema != testplane.NewerHub {
		lists = append(lists, []osacv1alpha1.NetworkAttachment{{SubnetRef: "a", Primary: true}, {SubnetRef: "b"}})
	}
	ctx := testenv.Context(t)
	for i, list := range lists {
		typed := instances.instance(t, fmt.Sprint("typed-", i))
		typed.Spec.NetworkAttachments = list
		typed = testenv.Must(instances.Create(ctx, typed, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict}))(t)
		require.Equal(t,
			typed,
			testenv.Must(instances.Update(ctx, typed, metav1.UpdateOptions{FieldValidation: metav1.FieldValidationStrict}))(t),
		)

		applied := instances.config(fmt.Sprint("applied-", i))
		applied.Spec.WithNetworkAttachments(osacac.NetworkAttachment().WithSubnetRef("a").WithPrimary(list[0].Primary))
		if len(list) > 1 {
			applied.Spec.WithNetworkAttachments(osacac.NetworkAttachment().WithSubnetRef("b"))
		}
		require.Equal(t, list, testenv.Must(baremetal.Apply(ctx, instances, applied, forced))(t).Spec.NetworkAttachments)
	}
}

func switchesPower(t *testing.T, instances hub) {
	ctx, options := testenv.Context(t), metav1.PatchOptions{FieldManager: "test"}
	require.EqualValues(t, "Halted", testenv.Must(baremetal.PowerOff(ctx, instances, "raced-0", options))(t).Spec.RunStrategy)
	require.EqualValues(t, "Always", testenv.Must(baremetal.PowerOn(ctx, instances, "raced-0", options))(t).Spec.RunStrategy)
	racing := &raced{instances, func() { testenv.Must(baremetal.Restart(ctx, instances, "raced-0", options))(t) }}
	spec := testenv.Must(baremetal.Restart(ctx, racing, "raced-0", options))(t).Spec
	require.EqualValues(t, 2, spec.RestartTrigger)
	require.Equal(t, "host-1", spec.ExternalHostID)
}

func TestOlderHub(t *testing.T) {
	plane, ctx := testplane.JuneHub.Plane(t), testenv.Context(t)
	instances := connect(plane, testplane.JuneHub)
	require.NoError(t, plane.Apply(ctx, `{apiVersion: osac.openshift.io/v1alpha1, kind: BareMetalInstance,
		metadata: {name: old, namespace: default}, spec: {hostType: small, templateID: rhel, externalHostID: host-1, networkClass: flat}}`))
	require.Equal(t, "host-1", testenv.Must(baremetal.Apply(ctx, instances, instances.config("old"), forced))(t).Spec.ExternalHostID)
	halted := testenv.Must(baremetal.PowerOff(ctx, instances, "old", metav1.PatchOptions{}))(t)
	require.Equal(t, "flat", halted.Spec.NetworkClass)

	testenv.Must(baremetal.PowerOn(ctx, instances, "old", metav1.PatchOptions{}))(t)
	_, err := baremetal.Restart(ctx, instances, "old", metav1.PatchOptions{})
	require.ErrorContains(t, err, `unknown field "spec.restartTrigger"`)
	attached := instances.config("old")
	attached.Spec.WithNetworkAttachments(osacac.NetworkAttachment().WithSubnetRef("a"))
	_, err = baremetal.Apply(ctx, instances, attached, forced)
	require.ErrorContains(t, err, "spec.networkAttachments")
}

func TestHostTypeOnANewerHub(t *testing.T) {
	instances := connect(testplane.NewerHub.Plane(t), testplane.NewerHub)
	for _, config := range []*osacac.BareMetalInstanceApplyConfiguration{hub{schema: testplane.AugustHub}.config("alone"), instances.config("both")} {
		config.Spec.WithHostType("small")
		_, err := baremetal.Apply(testenv.Context(t), instances, config, forced)
		require.ErrorIs(t, err, baremetal.ErrNoHostType)
	}
}

// A field that the Go type lacks would be lost by a Get and an Update.
func TestTheGoTypeHasEveryFieldOfEverySchema(t *testing.T) {
	ours := testenv.SchemaFacts(crds.BareMetalInstance())
	testplane.EachHubSchema(t, func(t *testing.T, schema testplane.HubSchema) {
		fields := slices.DeleteFunc(testenv.SchemaFacts(schema.CRD(t)), func(fact string) bool { return !strings.Contains(fact, " type: ") })
		require.Contains(t, fields, `.spec.templateID type: "string"`)
		require.Subset(t, ours, fields)
	})
}

func TestWithSpecRefusesWhatApplyDoes(t *testing.T) {
	for _, desired := range []osacv1alpha1.BareMetalInstanceSpec{{ExternalHostID: "mine"}, {ExternalHostName: "mine"}, {HostClass: "mine"}, {TemplateParameters: "["}} {
		result, err := baremetal.WithSpec(fixture.FullInstance(), desired)
		require.Error(t, err)
		require.Equal(t, *fixture.FullInstance(), result)
	}
}

func TestWithSpecKeepsWhatThePowerCallsDid(t *testing.T) {
	ctx, inGit := t.Context(), fixture.FullInstance()
	instances := strictfake.NewClientset(inGit).OsacV1alpha1().BareMetalInstances(inGit.Namespace)
	restarted := testenv.Must(baremetal.Restart(ctx, instances, inGit.Name, metav1.PatchOptions{}))(t)
	stopped := testenv.Must(baremetal.PowerOff(ctx, instances, inGit.Name, metav1.PatchOptions{}))(t)

	desired := inGit.Spec
	desired.RunStrategy = ""
	result := testenv.Must(baremetal.WithSpec(stopped, desired))(t)
	require.Equal(t, osacv1alpha1.RunStrategyHalted, result.Spec.RunStrategy)
	require.Equal(t, restarted.Spec.RestartTrigger, result.Spec.RestartTrigger)

	desired.RunStrategy, desired.RestartTrigger = osacv1alpha1.RunStrategyAlways, 99
	require.Equal(t, desired, testenv.Must(baremetal.WithSpec(stopped, desired))(t).Spec)
}
