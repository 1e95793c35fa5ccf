package karpenter_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/yaml"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/sdk/yamldoc"
	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

var shared = testplane.Shared{Setup: func(ctx context.Context, plane *controlplane.Plane) error { return plane.InstallKarpenterCRDs(ctx) }}

func TestMain(m *testing.M) { shared.Main(m) }

// randomSpec mixes ordinary values with those at and over every edge.
func randomSpec(r *rand.Rand) string {
	pick := func(key string, values ...string) string {
		if r.IntN(3) > 0 {
			return ""
		}
		return key + ": " + values[r.IntN(len(values))] + ", "
	}
	durations := []string{"0s", "90m", "1h30m", "24h", "Never", "1h1h", "007s", "2562047h", "2562048h", "99999999999h", "1.5h"}
	labels := func(n int) string {
		text := ""
		for i := range n {
			text += fmt.Sprintf("l%d: v, ", i)
		}
		return "{" + text + "}"
	}
	taints := []string{
		"[]",
		"[{key: a, effect: NoSchedule}]",
		"[{key: a/b, value: c, effect: NoExecute}]",
		`[{key: a, value: "", effect: NoExecute}]`,
	}
	for _, at := range []string{"2026-01-02T03:04:05.5+01:00", "2026-01-02t03:04:05z", "2026-01-02T03:04:05+99:99", "9999-12-31T23:59:59-05:00"} {
		taints = append(taints, `[{key: a, effect: NoSchedule, timeAdded: "`+at+`"}]`)
	}
	var limits []string
	for _, quantity := range []string{
		"5", "1000", `"1.5"`, "1.Ki", `".5"`, `"+1"`, "-1",
		`"1e3"`, `"1e-999"`, `"1e1.5"`, `"1e99999999999"`, "99999999999999999999Ei", "100m",
	} {
		limits = append(limits, "{nodes: "+quantity+"}", "{cpu: "+quantity+"}")
	}
	classes := []string{"group: g, kind: K", "group: " + karpenterv1beta1.GroupName + ", kind: OpenshiftEC2NodeClass"}
	return "{" + pick("replicas", "0", "3") + pick("weight", "1", "100", "50", "101") + pick("limits", limits...) +
		pick("osImageStream", "{name: rhel-9}") + pick("config", "[{name: a}]") +
		"disruption: {" + pick("consolidateAfter", durations...) + pick("consolidationPolicy", "WhenEmpty", "Balanced") +
		pick("budgets", "[]", "[{}]", `[{nodes: "0", reasons: []}]`, "[{nodes: 5%, reasons: [Empty]}]",
			`[{schedule: "@daily", duration: 1h30m0s}]`, `[{schedule: "@daily", duration: 99999999999h}]`) + "}, " +
		"template: {metadata: {" + pick("labels", labels(0), labels(2), labels(98), labels(99), `{a: ""}`, "{"+karpenterv1beta1.LabelOSStream+": mine}") +
		pick("annotations", "{a: b}", "{}") + "}, spec: {" +
		pick("expireAfter", durations...) + pick("terminationGracePeriod", durations...) +
		pick("taints", taints...) + pick("startupTaints", taints...) +
		pick("requirements", "[]", "[{key: a, operator: Exists, values: []}]", "[{key: a, operator: In, values: [b, c], minValues: 2}]",
			`[{key: a, operator: Gte, values: ["2"]}]`, "[{key: a, operator: In}]") +
		"nodeClassRef: {" + classes[r.IntN(len(classes))] + ", name: c}}}}"
}

func TestWhateverWeAcceptKarpenterAccepts(t *testing.T) {
	ctx, config := testenv.Context(t), shared.Plane(t).Config
	pools := versioned.NewForConfigOrDie(config).KarpenterV1beta1().OpenshiftNodePools()
	nodePools := testenv.Must(karpenter.NewForConfig(config))(t).NodePools()
	options := metav1.PatchOptions{FieldManager: "test", DryRun: []string{metav1.DryRunAll}}
	machine, accepted := karpenter.Machine{Stream: "rhel-9", ConfigHash: "abc"}, 0
	for seed := range uint64(500) {
		spec := randomSpec(rand.New(rand.NewPCG(seed, 0)))
		const document = "{apiVersion: %s, kind: OpenshiftNodePool, metadata: {name: random}, spec: %s}"
		body := testenv.Must(yaml.YAMLToJSON(fmt.Appendf(nil, document, karpenterv1beta1.SchemeGroupVersion, spec)))(t)
		pool, err := pools.Patch(ctx, "random", types.ApplyPatchType, body, options)
		if apierrors.IsInvalid(err) {
			continue
		}
		require.NoError(t, err, spec)
		accepted++

		pool.UID = ""
		rendered := testenv.Must(karpenter.Render(pool, machine))(t)
		stored, err := nodePools.Patch(ctx, "random", types.ApplyPatchType, testenv.Must(rendered.MarshalJSON())(t), options)
		require.NoError(t, err, spec)
		require.Equal(t, rendered, testenv.Must(karpenter.Render(testenv.Must(karpenter.Import(rendered))(t), machine))(t), spec)
		again := testenv.Must(karpenter.ToNodePool(pool, machine))(t)
		require.Equal(t, stored.Hash(), again.Hash(), spec)
		require.Equal(t, stored.Spec, again.Spec, "the controller would write for ever: %s", spec)
	}
	require.Greater(t, accepted, 100)
}

func TestUpstreamPoolsImportWithoutLoss(t *testing.T) {
	files := testenv.Must(filepath.Glob(testenv.Upstream(t, "nodepools/*.yaml")))(t)
	require.NotEmpty(t, files)
	for _, file := range files {
		documents, faults := yamldoc.Read(strings.NewReader(string(testenv.Must(os.ReadFile(file))(t))))
		require.Empty(t, faults)
		for _, document := range documents {
			if document.Object.GetKind() == "NodePool" {
				rendered := testenv.Must(karpenter.Render(testenv.Must(karpenter.Import(document.Object))(t), karpenter.Machine{}))(t)
				testenv.RequireContains(t, rendered.Object["spec"], document.Object.Object["spec"])
			}
		}
	}
}

func TestApplyAndInformers(t *testing.T) {
	ctx := testenv.Context(t)
	client := testenv.Must(karpenter.NewForConfig(shared.Plane(t).Config))(t)
	nodePools, claims := karpenter.NewNodePoolInformer(client.NodePools(), 0), karpenter.NewNodeClaimInformer(client.NodeClaims(), 0)
	go nodePools.RunWithContext(ctx)
	go claims.RunWithContext(ctx)
	require.True(t, cache.WaitFor(ctx, "", nodePools.HasSyncedChecker(), claims.HasSyncedChecker()))

	render := func(pool *karpenterv1beta1.OpenshiftNodePool) *unstructured.Unstructured {
		return testenv.Must(karpenter.Render(pool, karpenter.Machine{}))(t)
	}
	bare := fixture.Pool("full")
	bare.Spec.Template.Spec.NodeClassRef = fixture.FullPool().Spec.Template.Spec.NodeClassRef
	first := testenv.Must(karpenter.Apply(ctx, client.NodePools(), render(fixture.FullPool()), nil, "first"))(t)
	_, err := karpenter.Apply(ctx, client.NodePools(), render(bare), nil, "second")
	require.True(t, apierrors.IsConflict(err), "%v", err)
	second := testenv.Must(karpenter.Apply(ctx, client.NodePools(), render(bare), first, "second"))(t)
	require.NotContains(t, string(testenv.Must(json.Marshal(second.Spec))(t)), "example.com")
	require.Nil(t, second.Spec.Weight)

	testenv.Eventually(t, func() error {
		_, err := karpenter.NewNodePoolLister(nodePools.GetIndexer()).Get("full")
		return err
	})
	require.NoError(t, testenv.Gone(karpenter.NewNodeClaimLister(claims.GetIndexer()).Get("none")))
}
