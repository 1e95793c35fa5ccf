package operator_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	clientfeatures "k8s.io/client-go/features"
	clientfeaturestesting "k8s.io/client-go/features/testing"
	"k8s.io/client-go/rest"
	crcache "sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ironpool-dev/ironpool"
	"github.com/ironpool-dev/ironpool/api"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
	"github.com/ironpool-dev/ironpool/pkg/operator"
)

func seeds() (objects []runtime.Object) {
	for i := range 9 {
		metadata := metav1.ObjectMeta{
			Name:      fmt.Sprint("o", i),
			Namespace: fmt.Sprint("n", i%3),
			Labels:    map[string]string{"even": fmt.Sprint(i%2 == 0)},
		}
		instance, pool := fixture.Instance(""), fixture.Pool("")
		instance.ObjectMeta, pool.ObjectMeta = metadata, metadata
		pool.Namespace = ""
		objects = append(objects, instance, pool, &corev1.ConfigMap{ObjectMeta: metadata}, fixture.Claim(i))
	}
	return objects
}

func with(options ...ironpool.Option) crcache.NewCacheFunc {
	return func(config *rest.Config, cacheOptions crcache.Options) (crcache.Cache, error) {
		return operator.NewCache(config, cacheOptions, options...)
	}
}

func contents(t *testing.T, config *rest.Config, newCache crcache.NewCacheFunc, options crcache.Options) (lists []client.ObjectList) {
	options.Scheme = runtime.NewScheme()
	require.NoError(t, errors.Join(api.AddToScheme(options.Scheme), karpenter.AddToScheme(options.Scheme), corev1.AddToScheme(options.Scheme)))
	c := testenv.Must(newCache(config, options))(t)
	defer testenv.Background(t, c.Start)()
	require.True(t, c.WaitForCacheSync(t.Context()))

	metadataOnly, untyped := &metav1.PartialObjectMetadataList{}, &unstructured.UnstructuredList{}
	metadataOnly.SetGroupVersionKind(osacv1alpha1.SchemeGroupVersion.WithKind("BareMetalInstanceList"))
	untyped.SetGroupVersionKind(metadataOnly.GroupVersionKind())
	lists = []client.ObjectList{
		&osacv1alpha1.BareMetalInstanceList{},
		&karpenterv1beta1.OpenshiftNodePoolList{},
		&karpv1.NodeClaimList{},
		&corev1.ConfigMapList{},
		metadataOnly,
		untyped,
	}
	for _, list := range lists {
		require.NoError(t, c.List(t.Context(), list))
		items := testenv.Must(meta.ExtractListWithAlloc(list))(t)
		slices.SortFunc(items, func(a, b runtime.Object) int {
			return strings.Compare(a.(metav1.Object).GetName(), b.(metav1.Object).GetName())
		})
		require.NoError(t, meta.SetList(list, items))
	}
	return lists
}

func TestEveryScopeGivesWhatTheStockCacheDoes(t *testing.T) {
	config := fakecluster.Start(t, fakecluster.Options{CRDs: simulate.KarpenterCRDs(), Objects: seeds()}).Config()
	even := labels.Set{"even": "true"}.AsSelector()
	forInstances := func(scope crcache.ByObject) map[client.Object]crcache.ByObject {
		return map[client.Object]crcache.ByObject{&osacv1alpha1.BareMetalInstance{}: scope}
	}
	scopes := map[string]struct {
		options   crcache.Options
		instances int
	}{
		"everything": {crcache.Options{}, 9},
		"namespaces": {crcache.Options{DefaultNamespaces: map[string]crcache.Config{"n0": {}, "n1": {LabelSelector: even}}}, 4},
		"all other": {
			crcache.Options{DefaultNamespaces: map[string]crcache.Config{"n0": {}, crcache.AllNamespaces: {LabelSelector: even}}},
			6,
		},
		"default label": {crcache.Options{DefaultLabelSelector: even}, 5},
		"field of one kind": {
			crcache.Options{ByObject: forInstances(crcache.ByObject{Field: fields.OneTermEqualSelector("metadata.name", "o3")})},
			1,
		},
		"one kind's own": {
			crcache.Options{ByObject: forInstances(crcache.ByObject{Label: even, Namespaces: map[string]crcache.Config{"n1": {}}})},
			1,
		},
		"a transform": {crcache.Options{DefaultTransform: crcache.TransformStripManagedFields()}, 9},
	}
	for _, streaming := range []bool{true, false} {
		t.Run(fmt.Sprint("streaming=", streaming), func(t *testing.T) {
			clientfeaturestesting.SetFeatureDuringTest(t, clientfeatures.WatchListClient, streaming)
			var running sync.WaitGroup
			defer running.Wait()
			for name, c := range scopes {
				running.Go(func() {
					t.Run(name, func(t *testing.T) {
						want := contents(t, config, crcache.New, c.options)
						require.Equal(t, c.instances, meta.LenList(want[0]))
						require.Equal(t, want, contents(t, config, with(karpenter.FastDecoder()), c.options))
					})
				})
			}
		})
	}
}

func TestOnlyKindsWithADecoderGetItsOptions(t *testing.T) {
	config := fakecluster.Start(t, fakecluster.Options{CRDs: simulate.KarpenterCRDs(), Objects: seeds()}).Config()
	skippedBy := func(newCache crcache.NewCacheFunc) (skipped []bool) {
		for _, list := range contents(t, config, newCache, crcache.Options{}) {
			skipped = append(skipped, testenv.Must(meta.ExtractList(list))(t)[0].(metav1.Object).GetManagedFields() == nil)
		}
		return skipped
	}
	require.Equal(t, []bool{true, true, true, false, false, false}, skippedBy(with(ironpool.SkipManagedFields(), karpenter.FastDecoder())))
	require.Equal(t, []bool{true, true, false, false, false, false}, skippedBy(with(ironpool.SkipManagedFields())))
}
