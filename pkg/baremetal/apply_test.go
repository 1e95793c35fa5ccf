package baremetal_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool"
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

func Example() {
	ctx, instances := context.Background(), strictfake.NewClientset().OsacV1alpha1().BareMetalInstances("default")
	database := osacac.BareMetalInstance("database", "default").
		WithSpec(osacac.BareMetalInstanceSpec().WithHostType("small").WithTemplateID("rhel"))
	options := metav1.ApplyOptions{FieldManager: "my-script", Force: true}
	if _, err := instances.Apply(ctx, database, options); err != nil {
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
	instance, err := instances.Apply(ctx, database, options)
	fmt.Println(instance.Spec.ExternalHostID, err)
	// Output: host-1 <nil>
}

// hub is a client with the schema that it talks to.
type hub struct {
	client
	schema testplane.HubSchema
	// cluster is nil for the strict fake.
	cluster *rest.Config
}

// with returns the hub through a client that has options, and that lets another writer in after its first read.
func (h hub) with(t *testing.T, between func(), options ...ironpool.Option) client {
	config, once := rest.CopyConfig(h.cluster), sync.OnceFunc(between)
	testenv.Intercept(config, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		defer once()
		return next.RoundTrip(request)
	})
	return testenv.Must(ironpool.NewForConfig(config, options...))(t).OsacV1alpha1().BareMetalInstances("default")
}

func (h hub) config(name string) *osacac.BareMetalInstanceApplyConfiguration {
	return osacac.BareMetalInstance(name, "default").WithSpec(h.schema.WithHost(osacac.BareMetalInstanceSpec().WithTemplateID("rhel")))
}

func (h hub) instance(t *testing.T, name string) *osacv1alpha1.BareMetalInstance {
	return testenv.Must(convert.To[osacv1alpha1.BareMetalInstance](h.config(name)))(t)
}

func connect(plane *controlplane.Plane, schema testplane.HubSchema) hub {
	return hub{versioned.NewForConfigOrDie(plane.Config).OsacV1alpha1().BareMetalInstances("default"), schema, plane.Config}
}

func TestApply(t *testing.T) {
	test := func(t *testing.T, instances hub) {
		keepsTheOperatorsFields(t, instances)
		keepsParameterBytes(t, instances)
		if instances.schema != testplane.NoRestartHub {
			sendsPrimary(t, instances)
		}
	}
	t.Run("strictfake", func(t *testing.T) {
		test(t, hub{strictfake.NewClientset().OsacV1alpha1().BareMetalInstances("default"), testplane.OurHub, nil})
	})
	testplane.EachHubSchema(t, func(t *testing.T, schema testplane.HubSchema) {
		instances := connect(schema.Plane(t), schema)
		test(t, instances)
		losesNoAllocation(t, instances)
		keepsThemWithoutManagedFields(t, instances)
		if schema != testplane.NoRestartHub {
			switchesPower(t, instances)
		}
	})
}

func losesNoAllocation(t *testing.T, instances hub) {
	ctx := testenv.Context(t)
	for i := range 100 {
		name := fmt.Sprint("raced-", i)
		create := func() { testenv.Must(instances.Apply(ctx, instances.config(name), forced))(t) }
		allocated := make(chan error, 1)
		between := func() { allocated <- allocate(ctx, instances, name) }
		switch i % 3 {
		case 0:
			create()
		case 1: // even the instance is made after the read
			between = func() { create(); allocated <- allocate(ctx, instances, name) }
		case 2:
			create()
			between = func() {}
			go func() { allocated <- allocate(ctx, instances, name) }()
		}
		changed := instances.config(name)
		changed.Spec.WithRunStrategy(osacv1alpha1.RunStrategyAlways).WithExternalHostID("")
		testenv.Must(instances.with(t, between).Apply(ctx, changed, forced))(t)
		require.NoError(t, <-allocated)
		spec := testenv.Must(instances.Get(ctx, name, metav1.GetOptions{}))(t).Spec
		require.Equal(t, "host-1 openstack Always", fmt.Sprint(spec.ExternalHostID, " ", spec.HostClass, " ", spec.RunStrategy), name)
	}
}

func keepsTheOperatorsFields(t *testing.T, instances hub) {
	ctx, owning := testenv.Context(t), instances.config("owned")
	owning.Spec.WithExternalHostID("host-2").WithExternalHostName("rack-2").WithHostClass("openstack")
	before := testenv.Must(instances.Apply(ctx, owning, forced))(t)

	named := instances.config("owned")
	named.Spec.WithExternalHostName("mine")
	_, err := instances.Apply(ctx, named, forced)
	require.ErrorIs(t, err, baremetal.ErrOperatorField)

	// This manager has set them, so leaving them out would remove them.
	plain := instances.config("owned")
	require.Equal(t, before, testenv.Must(instances.Apply(ctx, plain, forced))(t))
	require.Equal(t, instances.config("owned"), plain)

	plain.Spec.WithTemplateID("other")
	_, err = instances.Apply(ctx, plain, metav1.ApplyOptions{FieldManager: "rival"})
	require.True(t, apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict), "%v", err)
	_, err = instances.Apply(ctx, plain.WithResourceVersion("1"), forced)
	require.True(t, apierrors.IsConflict(err), "%v", err)
}

func keepsThemWithoutManagedFields(t *testing.T, instances hub) {
	ctx, owning := testenv.Context(t), instances.config("skipped")
	owning.Spec.WithExternalHostID("host-3").WithExternalHostName("rack-2").WithHostClass("openstack")
	before := testenv.Must(instances.Apply(ctx, owning, forced))(t)
	testenv.Must(instances.with(t, func() {}, ironpool.SkipManagedFields()).Apply(ctx, instances.config("skipped"), forced))(t)
	require.Equal(t, before, testenv.Must(instances.Get(ctx, "skipped", metav1.GetOptions{}))(t))
}

func keepsParameterBytes(t *testing.T, instances hub) {
	ctx, instance := testenv.Context(t), instances.instance(t, "parameters")
	instance.Spec.TemplateParameters = `{ "b": 1, "a": 2 }`
	testenv.Must(instances.Create(ctx, instance, metav1.CreateOptions{}))(t)
	for _, step := range [][2]string{{`{"a":2,"b":1}`, `{ "b": 1, "a": 2 }`}, {`{"c": 3, "a": 2}`, `{"a":2,"c":3}`}, {`{}`, ``}} {
		changed := instances.config("parameters")
		changed.Spec.WithTemplateParameters(step[0])
		require.Equal(t, step[1], testenv.Must(instances.Apply(ctx, changed, forced))(t).Spec.TemplateParameters)
	}

	instance.Name = "emptied"
	testenv.Must(instances.Create(ctx, instance, metav1.CreateOptions{}))(t)
	emptied := instances.config("emptied")
	emptied.Spec.WithTemplateParameters("")
	require.Equal(t,
		"{}",
		testenv.Must(instances.Apply(ctx, emptied, forced))(t).Spec.TemplateParameters,
		"the creator's must not stay",
	)
}

func sendsPrimary(t *testing.T, instances hub) {
	lists := []osacv1alpha1.NetworkAttachments{{{SubnetRef: "a"}}, {{SubnetRef: "a", Primary: true}}}
	if instances.schema != testplane.SelectorHub {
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
		require.Equal(t, list, testenv.Must(instances.Apply(ctx, applied, forced))(t).Spec.NetworkAttachments)
	}
}

func switchesPower(t *testing.T, instances hub) {
	ctx, options := testenv.Context(t), metav1.PatchOptions{FieldManager: "test"}
	require.EqualValues(t, "Halted", testenv.Must(baremetal.PowerOff(ctx, instances, "raced-0", options))(t).Spec.RunStrategy)
	require.EqualValues(t, "Always", testenv.Must(baremetal.PowerOn(ctx, instances, "raced-0", options))(t).Spec.RunStrategy)
	racing := instances.with(t, func() { testenv.Must(baremetal.Restart(ctx, instances, "raced-0", options))(t) })
	spec := testenv.Must(baremetal.Restart(ctx, racing, "raced-0", options))(t).Spec
	require.EqualValues(t, 2, spec.RestartTrigger)
	require.Equal(t, "host-1", spec.ExternalHostID)
}

func TestOlderHub(t *testing.T) {
	plane, ctx := testplane.NoRestartHub.Plane(t), testenv.Context(t)
	instances := connect(plane, testplane.NoRestartHub)
	require.NoError(t, plane.Apply(ctx, `{apiVersion: osac.openshift.io/v1alpha1, kind: BareMetalInstance,
		metadata: {name: old, namespace: default}, spec: {hostType: small, templateID: rhel, externalHostID: host-1, networkClass: flat}}`))
	require.Equal(t, "host-1", testenv.Must(instances.Apply(ctx, instances.config("old"), forced))(t).Spec.ExternalHostID)
	halted := testenv.Must(baremetal.PowerOff(ctx, instances, "old", metav1.PatchOptions{}))(t)
	require.Equal(t, "flat", halted.Spec.NetworkClass)

	testenv.Must(baremetal.PowerOn(ctx, instances, "old", metav1.PatchOptions{}))(t)
	_, err := baremetal.Restart(ctx, instances, "old", metav1.PatchOptions{})
	require.ErrorContains(t, err, `unknown field "spec.restartTrigger"`)
	attached := instances.config("old")
	attached.Spec.WithNetworkAttachments(osacac.NetworkAttachment().WithSubnetRef("a"))
	_, err = instances.Apply(ctx, attached, forced)
	require.ErrorContains(t, err, "spec.networkAttachments")
}

func TestHostTypeOnASelectorHub(t *testing.T) {
	instances := connect(testplane.SelectorHub.Plane(t), testplane.SelectorHub)
	for _, config := range []*osacac.BareMetalInstanceApplyConfiguration{hub{schema: testplane.HostTypeHub}.config("alone"), instances.config("both")} {
		config.Spec.WithHostType("small")
		_, err := instances.Apply(testenv.Context(t), config, forced)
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

// withSpec returns what an Update stores after instance.Spec = desired.
func withSpec(t testing.TB, stored *osacv1alpha1.BareMetalInstance, desired osacv1alpha1.BareMetalInstanceSpec) (*osacv1alpha1.BareMetalInstance, error) {
	instances := strictfake.NewClientset(stored).OsacV1alpha1().BareMetalInstances(stored.Namespace)
	instance := testenv.Must(instances.Get(t.Context(), stored.Name, metav1.GetOptions{}))(t)
	instance.Spec = desired
	return instances.Update(t.Context(), instance, metav1.UpdateOptions{})
}

func TestUpdateRefusesWhatApplyDoes(t *testing.T) {
	for cause, desired := range map[string]osacv1alpha1.BareMetalInstanceSpec{
		"spec.externalHostID": {ExternalHostID: "mine"}, "spec.externalHostName": {ExternalHostName: "mine"},
		"spec.hostClass": {HostClass: "mine"}, "not a JSON object": {TemplateParameters: "["},
	} {
		_, err := withSpec(t, fixture.FullInstance(), desired)
		require.ErrorContains(t, err, cause)
	}
}

func TestUpdateKeepsWhatThePowerCallsDid(t *testing.T) {
	ctx, inGit := t.Context(), fixture.FullInstance()
	instances := strictfake.NewClientset(inGit).OsacV1alpha1().BareMetalInstances(inGit.Namespace)
	restarted := testenv.Must(baremetal.Restart(ctx, instances, inGit.Name, metav1.PatchOptions{}))(t)
	stopped := testenv.Must(baremetal.PowerOff(ctx, instances, inGit.Name, metav1.PatchOptions{}))(t)

	desired := inGit.Spec
	desired.RunStrategy = ""
	result := testenv.Must(withSpec(t, stopped, desired))(t)
	require.Equal(t, osacv1alpha1.RunStrategyHalted, result.Spec.RunStrategy)
	require.Equal(t, restarted.Spec.RestartTrigger, result.Spec.RestartTrigger)

	desired.RunStrategy, desired.RestartTrigger = osacv1alpha1.RunStrategyAlways, 99
	require.Equal(t, desired, testenv.Must(withSpec(t, restarted, desired))(t).Spec)
}
