package safewrite_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	clientfeatures "k8s.io/client-go/features"
	clientfeaturestesting "k8s.io/client-go/features/testing"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/ironpool-dev/ironpool"
	"github.com/ironpool-dev/ironpool/api/crds"
	karpenterv1 "github.com/ironpool-dev/ironpool/api/karpenter/v1"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	osacac "github.com/ironpool-dev/ironpool/applyconfiguration/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	karpenterclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/operator"
	"github.com/ironpool-dev/ironpool/pkg/strictfake"
)

// A door reads into object the stored one of its name, calls edit, and writes the result.
type door func(ctx context.Context, object client.Object, edit func()) error

func change[T client.Object](t *testing.T, through door, object T, edit func(T)) error {
	return through(t.Context(), object, func() { edit(object) })
}

type updater[T any] interface {
	Get(context.Context, string, metav1.GetOptions) (T, error)
	Update(context.Context, T, metav1.UpdateOptions) (T, error)
}

func update[T any](ctx context.Context, typed updater[*T], name string, object *T, edit func()) error {
	read, err := typed.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	*object = *read
	edit()
	written, err := typed.Update(ctx, object, metav1.UpdateOptions{})
	if err == nil {
		*object = *written
	}
	return err
}

func clientsetDoor(cs versioned.Interface) door {
	return func(ctx context.Context, object client.Object, edit func()) error {
		switch object := object.(type) {
		case *pool:
			return update(ctx, cs.KarpenterV1beta1().OpenshiftNodePools(), object.Name, object, edit)
		case *class:
			return update(ctx, cs.KarpenterV1().OpenshiftEC2NodeClasses(), object.Name, object, edit)
		default:
			return update(ctx, cs.OsacV1alpha1().BareMetalInstances("default"), object.GetName(), object.(*instance), edit)
		}
	}
}

func eachDoor(t *testing.T, config *rest.Config, test func(*testing.T, door)) {
	c := testenv.Must(operator.NewClient(config, client.Options{}))(t)
	for name, through := range map[string]door{
		"clientset":      clientsetDoor(versioned.NewForConfigOrDie(config)),
		"with an option": clientsetDoor(testenv.Must(ironpool.NewForConfig(config, ironpool.SkipManagedFields()))(t)),
		"CreateOrUpdate": func(ctx context.Context, object client.Object, edit func()) error {
			_, err := controllerutil.CreateOrUpdate(ctx, c, object, func() error { edit(); return nil })
			return err
		},
		"CreateOrPatch": func(ctx context.Context, object client.Object, edit func()) error {
			_, err := controllerutil.CreateOrPatch(ctx, c, object, func() error { edit(); return nil })
			return err
		},
	} {
		t.Run(name, func(t *testing.T) { test(t, through) })
	}
}

type (
	class    = karpenterv1.OpenshiftEC2NodeClass
	instance = osacv1alpha1.BareMetalInstance
)

// store empties the cluster, and stores an object with its status as the kind's owner would. It returns a function that reads it.
func store(t *testing.T, manifest string) (stored func() *unstructured.Unstructured) {
	config, object := shared.Plane(t).Config, testenv.Decode[unstructured.Unstructured](t, manifest)
	testenv.Wipe(t, config)
	kind, _ := kinds.Of(object.GroupVersionKind())
	raw := dynamic.NewForConfigOrDie(config).Resource(kind.Resource()).Namespace(object.GetNamespace())
	created := testenv.Must(raw.Create(t.Context(), object, metav1.CreateOptions{FieldManager: "owner"}))(t)
	if created.Object["status"] = object.Object["status"]; object.Object["status"] != nil {
		testenv.Must(raw.UpdateStatus(t.Context(), created, metav1.UpdateOptions{FieldManager: "owner"}))(t)
	}
	return func() *unstructured.Unstructured {
		return testenv.Must(raw.Get(t.Context(), object.GetName(), metav1.GetOptions{}))(t)
	}
}

func requireField(t *testing.T, object *unstructured.Unstructured, path, want string) {
	t.Helper()
	got, _, err := unstructured.NestedFieldNoCopy(object.Object, strings.Split(path, ".")...)
	require.NoError(t, err)
	require.YAMLEq(t, want, string(testenv.Must(json.Marshal(got))(t)))
}

func requireOnlyTheLabelChanges(t *testing.T, through door) {
	raw := plant(t)
	before := testenv.Must(raw.Get(t.Context(), "p", metav1.GetOptions{}))(t)
	require.NoError(t, change(t, through, fixture.Pool("p"), relabel))
	after := testenv.Must(raw.Get(t.Context(), "p", metav1.GetOptions{}))(t)
	require.Equal(t, "b", after.GetLabels()["a"])
	require.Equal(t, before.Object["spec"], after.Object["spec"])
	require.Equal(t, before.GetGeneration(), after.GetGeneration())
	require.Contains(t, after.GetManagedFields(), before.GetManagedFields()[0])
}

func preferCBOR(t *testing.T) {
	clientfeaturestesting.SetFeatureDuringTest(t, clientfeatures.ClientsAllowCBOR, true)
	clientfeaturestesting.SetFeatureDuringTest(t, clientfeatures.ClientsPreferCBOR, true)
}

func TestALabelChangesNothingElse(t *testing.T) {
	eachDoor(t, shared.Plane(t).Config, requireOnlyTheLabelChanges)
	t.Run("a group's own constructor", func(t *testing.T) {
		pools := karpenterclient.NewForConfigOrDie(shared.Plane(t).Config).OpenshiftNodePools()
		requireOnlyTheLabelChanges(t, func(ctx context.Context, object client.Object, edit func()) error {
			return update(ctx, pools, "p", object.(*pool), edit)
		})
	})
	t.Run("CBOR", func(t *testing.T) {
		raw := plant(t)
		before := testenv.Must(raw.Get(t.Context(), "p", metav1.GetOptions{}))(t)
		preferCBOR(t)
		eachDoor(t, shared.Plane(t).Config, func(t *testing.T, through door) {
			require.NoError(t, change(t, through, fixture.Pool("p"), func(p *pool) { p.Annotations = map[string]string{"door": t.Name()} }))
			after := testenv.Must(raw.Get(t.Context(), "p", metav1.GetOptions{}))(t)
			require.Equal(t, t.Name(), after.GetAnnotations()["door"])
			require.Equal(t, before.Object["spec"], after.Object["spec"])
		})
	})
}

func TestAnUnstructuredUpdateIsSentAsItIs(t *testing.T) {
	raw := plant(t)
	preferCBOR(t)
	object := testenv.Must(raw.Get(t.Context(), "p", metav1.GetOptions{}))(t)
	unstructured.RemoveNestedField(object.Object, "spec", "future")
	c := testenv.Must(operator.NewClient(shared.Plane(t).Config, client.Options{}))(t)
	err := c.Update(t.Context(), object)
	if apierrors.IsUnsupportedMediaType(err) {
		err = c.Update(t.Context(), object) // client-go has now learnt that this server takes no CBOR.
	}
	require.NoError(t, err)
	require.NotContains(t, testenv.Must(raw.Get(t.Context(), "p", metav1.GetOptions{}))(t).Object["spec"], "future")
}

// withRole returns the config of a user who has some verbs on pools and instances.
func withRole(t *testing.T, verbs ...string) *rest.Config {
	plane, name := shared.Plane(t), strings.Join(verbs, "-")
	require.NoError(t, plane.Apply(t.Context(), fmt.Sprintf(`
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %[1]s},
  rules: [{apiGroups: ["*"], resources: [openshiftnodepools, baremetalinstances], verbs: [%[2]s]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: %[1]s},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[1]s}, subjects: [{kind: User, name: %[1]s}]}`, name, strings.Join(verbs, ","))))
	config, _, err := plane.User(name)
	require.NoError(t, err)
	return config
}

func TestARoleNeedsNoGet(t *testing.T) {
	raw, pools := plant(t), poolsOf(t, withRole(t, "list", "watch", "update"))
	var read *pool
	testenv.Eventually(t, func() error { // A real server takes a moment to heed a new role.
		list, err := pools.List(t.Context(), metav1.ListOptions{})
		if err == nil {
			read = &list.Items[0]
		}
		return err
	})
	relabel(read)
	read = testenv.Must(pools.Update(t.Context(), read, metav1.UpdateOptions{}))(t)
	requireField(t, testenv.Must(raw.Get(t.Context(), "p", metav1.GetOptions{}))(t), "spec.future", "spec")

	_, err := poolsOf(t, withRole(t, "update")).Update(t.Context(), read, metav1.UpdateOptions{})
	require.True(t, apierrors.IsForbidden(err), "%v", err)
	require.ErrorContains(t, err, `the right to "get" or to "list" openshiftnodepools`)

	stored := store(t, running)
	instances := versioned.NewForConfigOrDie(withRole(t, "patch")).OsacV1alpha1().BareMetalInstances("default")
	testenv.Eventually(t, func() error {
		_, err := instances.Apply(t.Context(), unallocated(), forced)
		return err
	})
	requireField(t, stored(), "spec.externalHostID", "host-1")
}

func TestAClassesListsAndPointers(t *testing.T) {
	eachDoor(t, shared.Plane(t).Config, func(t *testing.T, through door) {
		stored := store(t, `{apiVersion: karpenter.hypershift.openshift.io/v1, kind: OpenshiftEC2NodeClass, metadata: {name: c},
			spec: {securityGroupSelectorTerms: [{id: sg-0000000a, future: A}], cpuOptions: {future: x}}}`)
		require.NoError(t, change(t, through, &class{ObjectMeta: metav1.ObjectMeta{Name: "c"}}, func(c *class) {
			c.Spec.SecurityGroupSelectorTerms, c.Spec.CPUOptions = []karpenterv1.SecurityGroupSelectorTerm{{ID: "sg-0000000b"}}, nil
		}))
		requireField(t, stored(), "spec.securityGroupSelectorTerms", "[{id: sg-0000000b}]")
		requireField(t, stored(), "spec.cpuOptions", "null")
	})
}

const running = `
apiVersion: osac.openshift.io/v1alpha1
kind: BareMetalInstance
metadata: {name: i, namespace: default, finalizers: [osac.openshift.io/inventory]}
spec: {hostType: fc430, templateID: osac.rhel, externalHostID: host-1, externalHostName: rack-1, hostClass: metal3,
  templateParameters: '{ "a": 1 }', runStrategy: Always, restartTrigger: 3, future: spec}
status:
  phase: Ready
  runStrategy: Always
  restartTrigger: 3
  desiredConfigVersion: v1
  conditions: [{type: PowerSynced, status: "True", reason: PowerOn, message: "", lastTransitionTime: "2026-01-02t03:04:05z"}]
  provisioningJobs:
    - {jobID: "1", type: provision, state: Succeeded, configVersion: v0, timestamp: "2026-01-01T00:00:00Z", future: oldest}
    - {jobID: "2", type: provision, state: Succeeded, configVersion: v1, timestamp: "2026-01-02T00:00:00Z", future: latest}`

var forced = metav1.ApplyOptions{FieldManager: "me", Force: true}

func desired(parameters string) osacv1alpha1.BareMetalInstanceSpec {
	return osacv1alpha1.BareMetalInstanceSpec{HostType: "fc430", TemplateID: "osac.rhel", TemplateParameters: parameters}
}

func unallocated() *osacac.BareMetalInstanceApplyConfiguration {
	return osacac.BareMetalInstance("i", "default").WithSpec(osacac.BareMetalInstanceSpec().
		WithHostType("fc430").WithTemplateID("osac.rhel").WithExternalHostID("").WithRestartTrigger(0))
}

func TestAnInstanceKeepsItsHost(t *testing.T) {
	config := shared.Plane(t).Config
	keeps := func(t *testing.T, write func() error) {
		stored := store(t, running)
		before := stored()
		require.NoError(t, write())
		require.Equal(t, before.Object["spec"], stored().Object["spec"])
		require.Equal(t, before.GetFinalizers(), stored().GetFinalizers())
	}
	eachDoor(t, config, func(t *testing.T, through door) {
		keeps(t, func() error {
			return change(t, through, fixture.Instance("i"), func(i *instance) { i.Spec = desired(`{"a":1}`) })
		})
		changed := fixture.Instance("i")
		require.NoError(t, change(t, through, changed, func(i *instance) {
			require.True(t, baremetal.IsReady(i))
			i.Spec = desired(`{"a":2}`)
		}))
		require.False(t, baremetal.IsReady(changed), "the hub has not seen the new parameters")
	})

	c, instances := testenv.Must(operator.NewClient(config, client.Options{FieldOwner: "me"}))(t), versioned.NewForConfigOrDie(config).OsacV1alpha1().BareMetalInstances("default")
	fresh := func() *instance {
		made := fixture.Instance("i")
		made.Spec, made.ResourceVersion = desired(`{"a":1}`), testenv.Must(instances.Get(t.Context(), "i", metav1.GetOptions{}))(t).ResourceVersion
		return made
	}
	whole := func() *unstructured.Unstructured {
		return testenv.Must(convert.To[unstructured.Unstructured](unallocated()))(t)
	}
	for name, write := range map[string]func() error{
		"a fresh object":             func() error { _, err := instances.Update(t.Context(), fresh(), metav1.UpdateOptions{}); return err },
		"a forced apply":             func() error { _, err := instances.Apply(t.Context(), unallocated(), forced); return err },
		"an operator's fresh object": func() error { return c.Update(t.Context(), fresh()) },
		"an operator's apply":        func() error { return c.Apply(t.Context(), unallocated(), client.ForceOwnership) },
		"an operator's unstructured apply": func() error {
			return c.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(whole()), client.ForceOwnership)
		},
		"an operator's apply by Patch": func() error {
			return c.Patch(t.Context(), whole(), client.RawPatch(types.ApplyPatchType, testenv.Must(whole().MarshalJSON())(t)), client.ForceOwnership)
		},
	} {
		t.Run(name, func(t *testing.T) { keeps(t, write) })
	}

	const erase = `{"spec":{"externalHostID":""}}`
	require.Empty(t, testenv.Must(instances.Patch(t.Context(), "i", types.MergePatchType, []byte(erase), metav1.PatchOptions{}))(t).Spec.ExternalHostID)
}

func TestTheStrictFakeAnswersAsTheClientDoes(t *testing.T) {
	cs := strictfake.NewClientset(fixture.FullInstance())
	before, after := fixture.FullInstance(), fixture.FullInstance()
	require.NoError(t, change(t, clientsetDoor(cs), after, func(i *instance) { i.Spec.ExternalHostID, i.Spec.HostClass, i.Spec.RestartTrigger = "", "", 0 }))
	require.Equal(t, before.Spec, after.Spec)
	require.Len(t, cs.Actions(), 2, "the client's own read is no action")
}

func TestAHistoryMovesOn(t *testing.T) {
	c := testenv.Must(operator.NewClient(shared.Plane(t).Config, client.Options{}))(t)
	instances := versioned.NewForConfigOrDie(shared.Plane(t).Config).OsacV1alpha1().BareMetalInstances("default")
	for name, write := range map[string]func(old, next *instance) error{
		"UpdateStatus": func(_, next *instance) error {
			_, err := instances.UpdateStatus(t.Context(), next, metav1.UpdateOptions{})
			return err
		},
		"Update":    func(_, next *instance) error { return c.Status().Update(t.Context(), next) },
		"MergeFrom": func(old, next *instance) error { return c.Status().Patch(t.Context(), next, client.MergeFrom(old)) },
	} {
		stored := store(t, running)
		old := testenv.Must(instances.Get(t.Context(), "i", metav1.GetOptions{}))(t)
		next, newest := old.DeepCopy(), old.Status.ProvisioningJobs[1]
		newest.JobID = "3"
		next.Status.ProvisioningJobs = append(next.Status.ProvisioningJobs[1:], newest)
		require.NoError(t, write(old, next), name)
		requireField(t, stored(), "status.provisioningJobs", `[
			{jobID: "2", type: provision, state: Succeeded, configVersion: v1, timestamp: "2026-01-02T00:00:00Z", future: latest},
			{jobID: "3", type: provision, state: Succeeded, configVersion: v1, timestamp: "2026-01-02T00:00:00Z"}]`)
	}
}

func TestAFieldThatTheCRDLacksIsNamed(t *testing.T) {
	older := crds.OpenshiftNodePool()
	delete(older.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties, "config")
	cluster := fakecluster.Start(t, fakecluster.Options{CRDs: []*apiextensionsv1.CustomResourceDefinition{older}, Objects: []runtime.Object{fixture.Pool("p")}})
	configure := func(p *pool) { p.Spec.Config = []karpenterv1beta1.ConfigMapReference{{Name: "c"}} }
	eachDoor(t, cluster.Config(), func(t *testing.T, through door) {
		require.ErrorContains(t, change(t, through, fixture.Pool("p"), configure), `unknown field "spec.config"`)
	})
	made := fixture.Pool("new")
	configure(made)
	_, err := poolsOf(t, cluster.Config()).Create(t.Context(), made, metav1.CreateOptions{})
	require.ErrorContains(t, err, `unknown field "spec.config"`)
	require.ErrorContains(t, testenv.Must(operator.NewClient(cluster.Config(), client.Options{}))(t).Create(t.Context(), made), `unknown field "spec.config"`)
}

// ownersInstance is the owner's Go type of one of our kinds. It has a field that ours lacks, and lacks most of ours.
type ownersInstance struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Future string `json:"future,omitempty"`
	} `json:"spec"`
}

func (o *ownersInstance) DeepCopyObject() runtime.Object {
	return &ownersInstance{TypeMeta: o.TypeMeta, ObjectMeta: *o.DeepCopy(), Spec: o.Spec}
}

func TestTheOperatorGoesByTheTypeInTheScheme(t *testing.T) {
	owners := runtime.NewScheme()
	owners.AddKnownTypeWithName(osacv1alpha1.SchemeGroupVersion.WithKind("BareMetalInstance"), &ownersInstance{})
	metav1.AddToGroupVersion(owners, osacv1alpha1.SchemeGroupVersion)
	c := testenv.Must(operator.NewClient(shared.Plane(t).Config, client.Options{Scheme: owners}))(t)
	stored, read := store(t, running), &ownersInstance{}
	want := stored().Object["spec"].(map[string]any)
	delete(want, "future")

	require.NoError(t, c.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: "i"}, read))
	read.Spec.Future = ""
	require.NoError(t, c.Update(t.Context(), read))
	require.Equal(t, want, stored().Object["spec"])
}
