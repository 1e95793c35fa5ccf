package ssa_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"

	karpenterac "github.com/ironpool-dev/ironpool/applyconfiguration/karpenter/v1beta1"
	osacac "github.com/ironpool-dev/ironpool/applyconfiguration/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

var shared testplane.Shared

func TestMain(m *testing.M) { shared.Main(m) }

func as(manager string) metav1.ApplyOptions { return metav1.ApplyOptions{FieldManager: manager} }

func ExampleClient_Apply() {
	ctx := context.Background()
	cluster, err := fakecluster.New(fakecluster.Options{}) // stands for your cluster
	if err != nil {
		panic(err)
	}
	defer cluster.Close()
	client, err := ssa.NewForConfig(cluster.Config())
	if err != nil {
		panic(err)
	}
	for _, size := range []string{"small", "small", "large"} {
		result, err := client.Apply(ctx,
			corev1ac.ConfigMap("settings", "default").WithData(map[string]string{"size": size}),
			metav1.ApplyOptions{FieldManager: "my-script"},
		)
		fmt.Printf("%s %s %v\n", result.Action, result.Changes, err)
	}
	// Output:
	// created [] <nil>
	// unchanged [] <nil>
	// configured [{data.size "small" "large"}] <nil>
}

func TestDryRunConflictAndOwnership(t *testing.T) {
	ctx, config := testenv.Context(t), shared.Plane(t).Config
	client, pools := testenv.Must(ssa.NewForConfig(config))(t), versioned.NewForConfigOrDie(config).KarpenterV1beta1().OpenshiftNodePools()
	pool := fixture.Pool("p")
	pool.Spec.Weight, pool.Labels = new(int32(1)), map[string]string{"old": "yes"}
	created := testenv.Must(pools.Create(ctx, pool, metav1.CreateOptions{FieldManager: `my "old" tool`}))(t)
	pool.Spec.Weight, pool.Labels = new(int32(2)), nil
	object := testenv.Must(convert.Unstructured(pool))(t)

	_, err := client.ApplyObject(ctx, object, as("script"))
	var conflict *ssa.ConflictError
	require.ErrorAs(t, err, &conflict)
	require.Equal(t, []ssa.Conflict{{Field: "spec.weight", Manager: `my "old" tool`}}, conflict.Conflicts)
	require.ErrorContains(t, err, `OpenshiftNodePool "p"`)
	_, err = client.Apply(ctx, karpenterac.OpenshiftNodePool("p").WithResourceVersion("1"), as("script"))
	require.True(t, apierrors.IsConflict(err) && !errors.As(err, &conflict), "%v", err)

	forcedDryRun := metav1.ApplyOptions{FieldManager: "script", Force: true, DryRun: []string{metav1.DryRunAll}}
	dry := testenv.Must(client.ApplyObject(ctx, object, forcedDryRun))(t)
	require.Equal(t, `configured [{spec.weight 1 2}]`, fmt.Sprintf("%s %s", dry.Action, dry.Changes))
	require.Equal(t, created, testenv.Must(pools.Get(ctx, "p", metav1.GetOptions{}))(t))

	require.NoError(t, client.MoveOwnership(ctx, object, "script", `my "old" tool`))
	require.Empty(t, testenv.Must(client.ApplyObject(ctx, object, as("script")))(t).Object.GetLabels())
	require.Equal(t, ssa.Unchanged, testenv.Must(client.ApplyObject(ctx, object, as("script")))(t).Action)
	require.Equal(t, ssa.Configured, testenv.Must(client.ApplyObject(ctx, object, as("second owner")))(t).Action)
}

func TestForcedApplyKeepsAnInstancesHost(t *testing.T) {
	ctx, config := testenv.Context(t), shared.Plane(t).Config
	client, forced := testenv.Must(ssa.NewForConfig(config))(t), metav1.ApplyOptions{FieldManager: "script", Force: true}
	instance := osacac.BareMetalInstance("i", "default").
		WithSpec(osacac.BareMetalInstanceSpec().WithHostType("small").WithTemplateID("t").WithExternalHostID(""))
	require.Equal(t, ssa.Created, testenv.Must(client.Apply(ctx, instance, forced))(t).Action)
	testenv.Must(versioned.NewForConfigOrDie(config).OsacV1alpha1().BareMetalInstances("default").
		Patch(ctx, "i", types.MergePatchType, []byte(`{"spec":{"externalHostID":"host-1"}}`), metav1.PatchOptions{FieldManager: "hub"}))(t)
	result := testenv.Must(client.Apply(ctx, instance, forced))(t)
	require.Equal(t, ssa.Unchanged, result.Action)
	require.Equal(t, "host-1", result.Object.Object["spec"].(map[string]any)["externalHostID"])
}

func TestUnservedKindIsWaitedForUntilTheDeadline(t *testing.T) {
	client := testenv.Must(ssa.NewForConfig(shared.Plane(t).Config))(t)
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	_, err := client.ApplyObject(ctx,
		testenv.Decode[unstructured.Unstructured](t, "{apiVersion: example.com/v1, kind: Late, metadata: {name: x}}"),
		as("script"),
	)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	require.ErrorContains(t, err, "CRD is served")
}

func TestAManifestWithAFaultAppliesNothing(t *testing.T) {
	client := testenv.Must(ssa.NewForConfig(fakecluster.Start(t, fakecluster.Options{}).Config()))(t)
	const sound = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n"
	_, err := client.ApplyManifest(t.Context(), "two.yaml", strings.NewReader(sound+"---\n{kind: ConfigMap}"), as("test"))
	require.ErrorContains(t, err, "two.yaml:3")

	results := testenv.Must(client.ApplyManifest(t.Context(), "one.yaml", strings.NewReader(sound), as("test")))(t)
	require.Len(t, results, 1)
	require.Equal(t, ssa.Created, results[0].Action)
}
