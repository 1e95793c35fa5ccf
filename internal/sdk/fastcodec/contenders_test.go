package fastcodec_test

import (
	"context"
	"encoding/json"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	crcache "sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/ironpool-dev/ironpool"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/clientset/versioned/scheme"
	karpenterinformers "github.com/ironpool-dev/ironpool/informers/externalversions/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/operator"
	"github.com/ironpool-dev/ironpool/pkg/strictfake"
)

var poolKind = karpenterv1beta1.SchemeGroupVersion.WithKind("OpenshiftNodePool")

// store creates a pool with its status, as two managers would.
func store(t testing.TB, cs versioned.Interface, seed int) *karpenterv1beta1.OpenshiftNodePool {
	pools, pool := cs.KarpenterV1beta1().OpenshiftNodePools(), fixture.VariedPool(seed)
	created := testenv.Must(pools.Create(t.Context(), pool, metav1.CreateOptions{FieldManager: "kubectl"}))(t)
	created.Status = pool.Status
	return testenv.Must(pools.UpdateStatus(t.Context(), created, metav1.UpdateOptions{FieldManager: "controller"}))(t)
}

// realPool has the managedFields that a server would give it.
func realPool(t testing.TB, seed int) string {
	pool := store(t, strictfake.NewClientset(), seed)
	pool.Name, pool.UID, pool.ResourceVersion = "the-name", "the-uid", "the-version"
	pool.SetGroupVersionKind(poolKind)
	return string(testenv.Must(json.Marshal(pool))(t))
}

type informer interface {
	AddEventHandler(cache.ResourceEventHandler) (cache.ResourceEventHandlerRegistration, error)
}

// A contender returns an informer on pools, and the function that runs it.
type contender func(testing.TB, *rest.Config) (informer, func(context.Context))

func on(cs versioned.Interface) (informer, func(context.Context)) {
	pools := karpenterinformers.NewOpenshiftNodePoolInformer(cs, 0, nil)
	return pools, pools.RunWithContext
}

// stockClientset is what client-gen alone would give, for one version of a group.
func stockClientset(t testing.TB, config *rest.Config, version schema.GroupVersion) versioned.Interface {
	config = rest.CopyConfig(config)
	config.GroupVersion, config.APIPath, config.UserAgent = &version, "/apis", rest.DefaultKubernetesUserAgent()
	config.NegotiatedSerializer = rest.CodecFactoryForGeneratedClient(scheme.Scheme, scheme.Codecs).WithoutConversion()
	return versioned.New(testenv.Must(rest.RESTClientFor(config))(t))
}

func fastCache(config *rest.Config, options crcache.Options) (crcache.Cache, error) {
	return operator.NewCache(config, options)
}

func stock(t testing.TB, config *rest.Config) (informer, func(context.Context)) {
	return on(stockClientset(t, config, poolKind.GroupVersion()))
}

func fast(options ...ironpool.Option) contender {
	return func(t testing.TB, config *rest.Config) (informer, func(context.Context)) {
		return on(testenv.Must(ironpool.NewForConfig(config, options...))(t))
	}
}

func stockWithoutManagedFields(t testing.TB, config *rest.Config) (informer, func(context.Context)) {
	pools, run := stock(t, config)
	require.NoError(t, pools.(cache.SharedInformer).SetTransform(crcache.TransformStripManagedFields()))
	return pools, run
}

// managed is a manager's cache of one kind. For NodeClaims it is also the only stock informer that there is.
func managed(newCache crcache.NewCacheFunc, kind schema.GroupVersionKind, adders ...func(*runtime.Scheme) error) contender {
	more := runtime.NewSchemeBuilder(adders...)
	return func(t testing.TB, config *rest.Config) (informer, func(context.Context)) {
		mapper, types := meta.NewDefaultRESTMapper(nil), runtime.NewScheme()
		mapper.Add(kind, meta.RESTScopeRoot)
		require.NoError(t, errors.Join(scheme.AddToScheme(types), more.AddToScheme(types)))
		c := testenv.Must(newCache(config, crcache.Options{Scheme: types, Mapper: mapper}))(t)
		return testenv.Must(c.GetInformerForKind(t.Context(), kind))(t), func(ctx context.Context) { require.NoError(t, c.Start(ctx)) }
	}
}
