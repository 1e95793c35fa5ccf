package safewrite_test

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	karpenterclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/kinds/allcrds"
	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
)

// shared is a cluster that is newer than this build: every object in a spec or a status has one more field.
var shared = testplane.Shared{Setup: func(ctx context.Context, plane *controlplane.Plane) error {
	return plane.UpgradeCRDs(ctx, fixture.Newer(allcrds.All()...)...)
}}

func TestMain(m *testing.M) { shared.Main(m) }

type pool = karpenterv1beta1.OpenshiftNodePool

var poolResource = karpenterv1beta1.SchemeGroupVersion.WithResource("openshiftnodepools")

const storedSpec = `
future: spec
limits: {cpu: 1000, memory: 1024Gi}
osImageStream: {name: rhel-9, future: stream}
disruption:
  future: disruption
  consolidateAfter: 60s
  consolidationPolicy: WhenEmpty
  budgets: [{nodes: "1", future: first}, {nodes: "2", reasons: [Empty], future: second}]
template:
  metadata: {future: metadata}
  spec:
    expireAfter: 720h
    requirements: []
    nodeClassRef: {group: g, kind: K, name: c, future: class}
    taints: [{key: a, effect: NoSchedule, future: a}, {key: b, effect: NoSchedule, future: b}]`

// plant applies the pool p, and returns a client that shows what is stored.
func plant(t *testing.T) dynamic.ResourceInterface {
	config := shared.Plane(t).Config
	testenv.Wipe(t, config)
	object := &unstructured.Unstructured{Object: map[string]any{"spec": *testenv.Decode[map[string]any](t, storedSpec)}}
	object.SetGroupVersionKind(poolResource.GroupVersion().WithKind("OpenshiftNodePool"))
	object.SetName("p")
	raw := dynamic.NewForConfigOrDie(config).Resource(poolResource)
	testenv.Must(raw.Apply(t.Context(), "p", object, metav1.ApplyOptions{FieldManager: "owner"}))(t)
	return raw
}

func poolsOf(t *testing.T, config *rest.Config) karpenterclient.OpenshiftNodePoolInterface {
	return testenv.Must(ironpool.NewForConfig(config))(t).KarpenterV1beta1().OpenshiftNodePools()
}

func edit(t *testing.T, pools karpenterclient.OpenshiftNodePoolInterface, change func(*pool)) error {
	read := testenv.Must(pools.Get(t.Context(), "p", metav1.GetOptions{}))(t)
	change(read)
	_, err := pools.Update(t.Context(), read, metav1.UpdateOptions{FieldValidation: metav1.FieldValidationStrict})
	return err
}

func relabel(p *pool) { p.Labels = map[string]string{"a": "b"} }

func TestEdits(t *testing.T) { eachDoor(t, shared.Plane(t).Config, testEdits) }

func testEdits(t *testing.T, through door) {
	const taints, budgets = "template.spec.taints", "disruption.budgets"
	type spec = karpenterv1beta1.OpenshiftNodePoolSpec
	for name, c := range map[string]struct {
		change         func(*spec)
		at, want, lost string
	}{
		"an entry is removed": {
			change: func(s *spec) { s.Template.Spec.Taints = s.Template.Spec.Taints[1:] },
			at:     taints, want: `[{key: b, effect: NoSchedule, future: b}]`,
		},
		"entries are swapped and changed": {
			change: func(s *spec) {
				slices.Reverse(s.Template.Spec.Taints)
				s.Template.Spec.Taints[0].Value, s.Template.Spec.Taints[1].Value = "x", "z"
			},
			at: taints, want: `[{key: b, value: x, effect: NoSchedule, future: b}, {key: a, value: z, effect: NoSchedule, future: a}]`,
		},
		"an entry with no key is changed in its place": {
			change: func(s *spec) { s.Disruption.Budgets[0].Nodes = "5" },
			lost:   "spec.disruption.budgets[0].future",
		},
		"a budget is replaced by a freeze": {
			change: func(s *spec) { s.Disruption.Budgets[1] = karpenterv1beta1.Budget{Nodes: "0"} },
			lost:   "spec.disruption.budgets[1].future",
		},
		"a freeze is added, as the refusal advises": {
			change: func(s *spec) {
				s.Disruption.Budgets = append(s.Disruption.Budgets, karpenterv1beta1.Budget{Nodes: "0"})
			},
			at: budgets, want: `[{nodes: "1", future: first}, {nodes: "2", reasons: [Empty], future: second}, {nodes: "0"}]`,
		},
		"a taint gets another effect": {
			change: func(s *spec) { s.Template.Spec.Taints[0].Effect = "NoExecute" },
			lost:   "spec.template.spec.taints[0].future",
		},
		"a struct is cleared": {
			change: func(s *spec) { s.Disruption = karpenterv1beta1.Disruption{} },
			at:     "disruption.future", want: "disruption",
		},
		"a struct that needs its known field is cleared": {
			change: func(s *spec) { s.OSImageStream.Name = "" },
			at:     "osImageStream", want: "null",
		},
		"a struct gets its first known field": {
			change: func(s *spec) { s.Template.Metadata.Labels = map[string]string{"a": "b"} },
			at:     "template.metadata", want: `{future: metadata, labels: {a: b}}`,
		},
		"a neighbour of a respelled value is changed": {
			change: func(s *spec) { delete(s.Limits, "memory") },
			at:     "limits", want: `{cpu: 1000}`,
		},
		"two entries become a third": {
			change: func(s *spec) { s.Disruption.Budgets = []karpenterv1beta1.Budget{{Nodes: "9"}} },
			lost:   "spec.disruption.budgets[0].future",
		},
		"an entry gets another key": {
			change: func(s *spec) { s.Template.Spec.Taints[1].Key = "c" },
			at:     taints, want: `[{key: a, effect: NoSchedule, future: a}, {key: c, effect: NoSchedule}]`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			raw := plant(t)
			err := change(t, through, fixture.Pool("p"), func(p *pool) { c.change(&p.Spec) })
			after := testenv.Must(raw.Get(t.Context(), "p", metav1.GetOptions{}))(t)
			if c.lost != "" {
				require.ErrorIs(t, err, ironpool.ErrAmbiguousEdit)
				require.ErrorContains(t, err, c.lost+" would be lost")
				require.EqualValues(t, 1, after.GetGeneration())
				return
			}
			require.NoError(t, err)
			got, _, err := unstructured.NestedFieldNoCopy(after.Object, strings.Split("spec."+c.at, ".")...)
			require.NoError(t, err)
			require.YAMLEq(t, c.want, string(testenv.Must(json.Marshal(got))(t)))
		})
	}
}

func TestTheServerHasTheLastWord(t *testing.T) {
	raw, pools := plant(t), poolsOf(t, shared.Plane(t).Config)
	stale := testenv.Must(pools.Get(t.Context(), "p", metav1.GetOptions{}))(t)
	relabel(stale)
	tried := testenv.Must(pools.Update(t.Context(), stale, metav1.UpdateOptions{DryRun: []string{metav1.DryRunAll}}))(t)
	require.Equal(t, stale.Labels, tried.Labels)
	require.Empty(t, testenv.Must(raw.Get(t.Context(), "p", metav1.GetOptions{}))(t).GetLabels())

	require.True(t, apierrors.IsInvalid(edit(t, pools, func(p *pool) { p.Spec.Weight = new(int32(101)) })))
	require.True(t, apierrors.IsInvalid(edit(t, pools, func(p *pool) { p.ResourceVersion = "" })))
	require.NoError(t, edit(t, pools, relabel))
	_, err := pools.Update(t.Context(), stale, metav1.UpdateOptions{})
	require.True(t, apierrors.IsConflict(err), "%v", err)
	require.NoError(t, testenv.Gone(pools.Update(t.Context(), fixture.Pool("missing"), metav1.UpdateOptions{})))
}

func TestAZeroAndALargeNumberKeepTheirSpelling(t *testing.T) {
	plane := shared.Plane(t)
	require.NoError(t, plane.Apply(t.Context(), `{apiVersion: osac.openshift.io/v1alpha1, kind: BareMetalInstance,
		metadata: {name: i, namespace: default}, spec: {hostType: h, templateID: t, externalHostID: "", restartTrigger: 0, future: 9007199254740993}}`))
	cs := testenv.Must(ironpool.NewForConfig(plane.Config))(t).OsacV1alpha1()
	read := testenv.Must(cs.BareMetalInstances("default").Get(t.Context(), "i", metav1.GetOptions{}))(t)
	read.Spec.RunStrategy = osacv1alpha1.RunStrategyHalted
	testenv.Must(cs.BareMetalInstances("default").Update(t.Context(), read, metav1.UpdateOptions{}))(t)
	stored := testenv.Must(cs.RESTClient().Get().Namespace("default").Resource("baremetalinstances").Name("i").DoRaw(t.Context()))(t)
	require.Regexp(t, `"future":9007199254740993,.*"restartTrigger":0,"runStrategy":"Halted"`, string(stored))
}
