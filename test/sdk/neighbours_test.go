package sdk

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	karpenterv1 "github.com/ironpool-dev/ironpool/api/karpenter/v1"
	"github.com/ironpool-dev/ironpool/api/karpenter/v1/kubelet"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	karpenterv1ac "github.com/ironpool-dev/ironpool/applyconfiguration/karpenter/v1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/clientset/versioned/fake"
	"github.com/ironpool-dev/ironpool/informers/externalversions"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/nodepool"
)

func TestBuildersSetAndExtractUnknownKubeletKeys(t *testing.T) {
	everywhere(t, func(t *testing.T, cs versioned.Interface) {
		want := kubelet.Configuration{MaxPods: 100, Other: map[string]json.RawMessage{"podPidsLimit": json.RawMessage("4096")}}
		builder := karpenterv1ac.OpenshiftEC2NodeClass("c").WithSpec(karpenterv1ac.OpenshiftEC2NodeClassSpec().WithKubelet(want))
		class := testenv.Must(cs.KarpenterV1().OpenshiftEC2NodeClasses().Apply(t.Context(), builder, asMe))(t)
		require.Equal(t, &want, class.Spec.Kubelet)
		require.Equal(t, &want, testenv.Must(karpenterv1ac.ExtractOpenshiftEC2NodeClass(class, "me"))(t).Spec.Kubelet)
	})
	_, err := json.Marshal(kubelet.Configuration{Other: map[string]json.RawMessage{"maxPods": json.RawMessage("1")}})
	require.ErrorContains(t, err, "has a field of its own")
}

func TestClassIsReadyWhateverGenerationReadyCarries(t *testing.T) {
	class := &karpenterv1.OpenshiftEC2NodeClass{ObjectMeta: metav1.ObjectMeta{Generation: 2}}
	require.False(t, nodepool.IsClassReady(class))
	class.Status.Conditions = []metav1.Condition{
		{Type: karpenterv1.ConditionVersionResolved, Status: metav1.ConditionTrue, ObservedGeneration: 2},
		{Type: karpenterv1.ConditionReady, Status: metav1.ConditionTrue, ObservedGeneration: 9},
	}
	require.True(t, nodepool.IsClassReady(class))
	class.Generation = 3
	require.False(t, nodepool.IsClassReady(class))
}

func TestPoolIsReadyOnlyWithWorkingHosts(t *testing.T) {
	pool := &osacv1alpha1.BareMetalPool{ObjectMeta: metav1.ObjectMeta{Namespace: "default", UID: "pool"}}
	pool.Spec.HostSets = []osacv1alpha1.HostSet{{HostType: "fc430", Replicas: 2}}
	pool.Status = osacv1alpha1.BareMetalPoolStatus{Phase: osacv1alpha1.PoolPhaseReady, HostSets: pool.Spec.HostSets}
	informer := externalversions.NewSharedInformerFactory(fake.NewClientset(), 0).Osac().V1alpha1().BareMetalInstances().TypedInformer()
	require.NoError(t, informer.AddTypedIndexers(baremetal.Indexers()))
	readyWith := func(name, poolUID string, phase osacv1alpha1.Phase) bool {
		instance := fixture.Instance(name)
		instance.Labels, instance.Status.Phase = map[string]string{osacv1alpha1.LabelPoolID: poolUID}, phase
		require.NoError(t, informer.GetIndexer().Add(instance))
		return baremetal.IsPoolReady(pool, testenv.Must(baremetal.ByPool(informer.GetTypedIndexer(), pool))(t))
	}
	require.False(t, readyWith("a", "pool", osacv1alpha1.PhaseReady))
	require.False(t, readyWith("stranger", "other", osacv1alpha1.PhaseReady))
	require.False(t, readyWith("b", "pool", osacv1alpha1.PhaseFailed))
	require.True(t, readyWith("b", "pool", osacv1alpha1.PhaseReady))
}

// mutate returns a copy of a JSON value with a few parts dropped, emptied or put over an edge.
func mutate(r *rand.Rand, value any) any {
	if r.IntN(60) == 0 {
		odd := []any{"", "-1", "x", "99%", strings.Repeat("a", 300), int64(0), int64(-1), int64(101), int64(70000), map[string]any{}, []any{}}
		return odd[r.IntN(len(odd))]
	}
	switch value := value.(type) {
	case map[string]any:
		copied := map[string]any{}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if r.IntN(15) > 0 {
				copied[key] = mutate(r, value[key])
			}
		}
		return copied
	case []any:
		copied := []any{}
		for _, item := range value {
			for range []int{0, 1, 1, 1, 1, 1, 1, 2}[r.IntN(8)] {
				copied = append(copied, mutate(r, item))
			}
		}
		return copied
	}
	return value
}

func TestRandomObjectsGetUpstreamsVerdict(t *testing.T) {
	for name, plural := range map[string]string{"BareMetalPool": "baremetalpools", "OpenshiftEC2NodeClass": "openshiftec2nodeclasses"} {
		ours := fakecluster.Start(t, fakecluster.Options{})
		theirs := fakecluster.Start(t, fakecluster.Options{CRDs: []*apiextensionsv1.CustomResourceDefinition{testenv.UpstreamCRD(t, plural)}})
		stored, refused := testenv.Decode[unstructured.Unstructured](t, string(fixture.StoredJSON(name))), 0
		const count = 300
		for seed := range uint64(count) {
			object := stored.DeepCopy()
			object.Object["spec"] = mutate(rand.New(rand.NewPCG(seed, 0)), stored.Object["spec"])
			accepts := func(cluster *fakecluster.Cluster) bool {
				objects := dynamic.NewForConfigOrDie(cluster.Config()).Resource(stored.GroupVersionKind().GroupVersion().WithResource(plural))
				_, err := objects.Namespace(stored.GetNamespace()).Create(t.Context(), object, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
				return err == nil
			}
			want := accepts(theirs)
			require.Equal(t, want, accepts(ours), "%s, seed %d", name, seed)
			if !want {
				refused++
			}
		}
		require.InDelta(t, count/2, refused, count/2-10, "both verdicts must be common")
	}
}
