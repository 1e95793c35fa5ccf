package sdk

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ironpool-dev/ironpool"
	karpenterac "github.com/ironpool-dev/ironpool/applyconfiguration/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/informers/externalversions"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/ownwrite"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

var asMe = metav1.ApplyOptions{FieldManager: "me"}

func poolManifest(t *testing.T, spec, template string) *unstructured.Unstructured {
	t.Helper()
	return testenv.Decode[unstructured.Unstructured](
		t,
		fmt.Sprintf(`{apiVersion: karpenter.hypershift.openshift.io/v1beta1, kind: OpenshiftNodePool,
		metadata: {name: p}, spec: {%s template: {%s spec: {nodeClassRef: {group: g, kind: K, name: c}}}}}`, spec, template),
	)
}

func emptyServer(t *testing.T) (*ssa.Client, versioned.Interface) {
	t.Helper()
	config := shared.Plane(t).Config
	testenv.Wipe(t, config)
	return testenv.Must(ssa.NewForConfig(config))(t), versioned.NewForConfigOrDie(config)
}

func TestUpdateOfALabelLeavesTheLimitsAlone(t *testing.T) {
	applier, cs := emptyServer(t)
	manifest := poolManifest(t, "limits: {cpu: 1000, memory: 1024Gi},", "")
	testenv.Must(applier.ApplyObject(t.Context(), manifest, asMe))(t)

	pools := cs.KarpenterV1beta1().OpenshiftNodePools()
	pool := testenv.Must(pools.Get(t.Context(), "p", metav1.GetOptions{}))(t)
	pool.Labels = map[string]string{"a": "b"}
	updated := testenv.Must(pools.Update(t.Context(), pool, metav1.UpdateOptions{}))(t)
	require.Equal(t, "b", updated.Labels["a"])
	require.EqualValues(t, 1, updated.Generation)
	require.Equal(t, ssa.Unchanged, testenv.Must(applier.ApplyObject(t.Context(), manifest, asMe))(t).Action)
}

func TestLastEntryCanBeRemoved(t *testing.T) {
	for _, emptied := range []string{"metadata: {},", "metadata: {labels: {}},"} {
		applier, cs := emptyServer(t)
		testenv.Must(applier.ApplyObject(t.Context(), poolManifest(t, "limits: {cpu: 1},", "metadata: {labels: {a: b}},"), asMe))(t)
		testenv.Must(applier.ApplyObject(t.Context(), poolManifest(t, "limits: {},", emptied), asMe))(t)
		pool := testenv.Must(cs.KarpenterV1beta1().OpenshiftNodePools().Get(t.Context(), "p", metav1.GetOptions{}))(t)
		require.Empty(t, pool.Spec.Limits)
		require.Empty(t, pool.Spec.Template.Metadata.Labels)
	}
}

func TestExtractFailsIfManagedFieldsWereSkipped(t *testing.T) {
	_, cs := emptyServer(t)
	pool := testenv.Must(cs.KarpenterV1beta1().OpenshiftNodePools().Create(t.Context(), fixture.Pool("p"), metav1.CreateOptions{}))(t)
	pool.ManagedFields = nil
	_, err := karpenterac.ExtractOpenshiftNodePool(pool, "me")
	require.ErrorIs(t, err, ironpool.ErrNoManagedFields)
}

func TestListerShowsAWriteThatWasAwaited(t *testing.T) {
	_, cs := emptyServer(t)
	factory := externalversions.NewSharedInformerFactory(cs, 0)
	informer := factory.Karpenter().V1beta1().OpenshiftNodePools()
	require.ErrorIs(t, ownwrite.Await(t.Context(), informer.Informer(), fixture.Pool("p")), ownwrite.ErrUntracked)
	factory.StartWithContext(t.Context())
	require.NoError(t, factory.WaitForCacheSyncWithContext(t.Context()).AsError())
	pools := cs.KarpenterV1beta1().OpenshiftNodePools()
	for i := range 50 {
		created := testenv.Must(pools.Create(t.Context(), fixture.Pool(fmt.Sprint("p", i)), metav1.CreateOptions{}))(t)
		require.NoError(t, ownwrite.Await(testenv.Context(t), informer.Informer(), created))
		testenv.Must(informer.Lister().Get(created.Name))(t)
	}
}
