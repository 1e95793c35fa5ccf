package sdk

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"

	karpenterac "github.com/ironpool-dev/ironpool/applyconfiguration/karpenter/v1beta1"
	machineconfigurationac "github.com/ironpool-dev/ironpool/applyconfiguration/machineconfiguration/v1"
	osacac "github.com/ironpool-dev/ironpool/applyconfiguration/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
)

func as(manager string) metav1.ApplyOptions { return metav1.ApplyOptions{FieldManager: manager} }

func labelled(key, value string) *karpenterac.OpenshiftNodePoolApplyConfiguration {
	return karpenterac.OpenshiftNodePool("p").WithSpec(karpenterac.OpenshiftNodePoolSpec().WithTemplate(
		karpenterac.NodeClaimTemplate().WithMetadata(karpenterac.TemplateMetadata().WithLabels(map[string]string{key: value}))))
}

func TestTwoManagersShareAPool(t *testing.T) {
	everywhere(t, func(t *testing.T, cs versioned.Interface) {
		ctx, pools := testenv.Context(t), cs.KarpenterV1beta1().OpenshiftNodePools()
		first := labelled("a", "1")
		first.Spec.Template.WithSpec(karpenterac.NodeClaimTemplateSpec().WithNodeClassRef(
			karpenterac.NodeClassReference().WithGroup("g").WithKind("K").WithName("n")))
		testenv.Must(pools.Apply(ctx, first, as("A")))(t)
		pool := testenv.Must(pools.Apply(ctx, labelled("b", "2"), as("B")))(t)
		require.Equal(t, map[string]string{"a": "1", "b": "2"}, pool.Spec.Template.Metadata.Labels)
		require.Equal(t, first, testenv.Must(karpenterac.ExtractOpenshiftNodePool(pool, "A"))(t))
		require.Equal(t, labelled("b", "2"), testenv.Must(karpenterac.ExtractOpenshiftNodePool(pool, "B"))(t))

		_, err := pools.Apply(ctx, labelled("a", "other"), as("B"))
		require.True(t, apierrors.IsConflict(err), "%v", err)

		for _, manager := range []string{"C", "D"} {
			condition := metav1ac.Condition().WithType(manager).WithStatus("True").WithReason("R").WithMessage("").
				WithLastTransitionTime(metav1.Unix(1e9, 0))
			status := karpenterac.OpenshiftNodePoolStatus().WithConditions(condition)
			pool = testenv.Must(pools.ApplyStatus(ctx, karpenterac.OpenshiftNodePool("p").WithStatus(status), as(manager)))(t)
		}
		require.Len(t, pool.Status.Conditions, 2)
		for _, entry := range pool.ManagedFields {
			if entry.Manager == "C" { // the generated fake records no subresource
				own := testenv.Must(karpenterac.ExtractOpenshiftNodePoolFrom(pool, "C", entry.Subresource))(t)
				require.Len(t, own.Status.Conditions, 1)
				require.Equal(t, "C", *own.Status.Conditions[0].Type)
				return
			}
		}
		t.Fatal("C owns nothing")
	})
}

// A builder decoded from a full object has every field, so this also shows that builders reach them all.
func TestApplyCreatesAndExtractReturnsEveryKind(t *testing.T) {
	everywhere(t, func(t *testing.T, cs versioned.Interface) {
		ctx := testenv.Context(t)
		sameJSON := func(want, got []byte) { require.JSONEq(t, string(want), string(got)) }

		pool := testenv.Decode[karpenterac.OpenshiftNodePoolApplyConfiguration](t, string(fixture.StoredJSON("OpenshiftNodePool")))
		pool.Status = nil
		storedPool := testenv.Must(cs.KarpenterV1beta1().OpenshiftNodePools().Apply(ctx, pool, as("m")))(t)
		sameJSON(
			testenv.Must(json.Marshal(pool))(t),
			testenv.Must(json.Marshal(testenv.Must(karpenterac.ExtractOpenshiftNodePool(storedPool, "m"))(t)))(t),
		)

		instance := testenv.Decode[osacac.BareMetalInstanceApplyConfiguration](t, string(fixture.StoredJSON("BareMetalInstance")))
		instance.Status = nil
		storedInstance := testenv.Must(cs.OsacV1alpha1().BareMetalInstances("default").Apply(ctx, instance, as("m")))(t)
		require.Equal(t, instance, testenv.Must(osacac.ExtractBareMetalInstance(storedInstance, "m"))(t))

		stream := testenv.Decode[machineconfigurationac.OSImageStreamApplyConfiguration](t, string(fixture.StoredJSON("OSImageStream")))
		stream.Status = nil
		storedStream := testenv.Must(cs.MachineconfigurationV1().OSImageStreams().Apply(ctx, stream, as("m")))(t)
		require.Equal(t, stream, testenv.Must(machineconfigurationac.ExtractOSImageStream(storedStream, "m"))(t))
	})
}

func TestUpdateScaleOwnsReplicas(t *testing.T) {
	onServer(t, func(t *testing.T, cs versioned.Interface) {
		ctx, pools, pool := testenv.Context(t), cs.KarpenterV1beta1().OpenshiftNodePools(), fixture.Pool("p")
		pool.Spec.Replicas = new(int64(1))
		testenv.Must(pools.Create(ctx, pool, metav1.CreateOptions{}))(t)
		scale := testenv.Must(pools.GetScale(ctx, "p", metav1.GetOptions{}))(t)
		scale.Spec.Replicas = 5
		testenv.Must(pools.UpdateScale(ctx, "p", scale, metav1.UpdateOptions{FieldManager: "autoscaler"}))(t)
		_, err := pools.Apply(ctx, karpenterac.OpenshiftNodePool("p").WithSpec(karpenterac.OpenshiftNodePoolSpec().WithReplicas(2)), as("A"))
		require.ErrorContains(t, err, `"autoscaler" with subresource "scale"`)
	})
}
