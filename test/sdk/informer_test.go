package sdk

import (
	"context"
	"net/http"
	"net/url"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/informers/externalversions"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
)

func startInformers(t *testing.T, cs versioned.Interface) externalversions.SharedInformerFactory {
	factory := externalversions.NewSharedInformerFactory(cs, 0)
	factory.Karpenter().V1beta1().OpenshiftNodePools().Informer()
	factory.Osac().V1alpha1().BareMetalInstances().Informer()
	factory.Machineconfiguration().V1().OSImageStreams().Informer()
	ctx, cancel := context.WithCancel(testenv.Context(t))
	t.Cleanup(func() { cancel(); factory.Shutdown() })
	factory.StartWithContext(ctx)
	require.NoError(t, factory.WaitForCacheSyncWithContext(ctx).AsError())
	return factory
}

func TestInformersSyncAndFollow(t *testing.T) {
	everywhere(t, func(t *testing.T, cs versioned.Interface) {
		ctx, create := testenv.Context(t), metav1.CreateOptions{}
		testenv.Must(cs.OsacV1alpha1().BareMetalInstances("default").Create(ctx, fixture.Instance("i"), create))(t)
		testenv.Must(cs.MachineconfigurationV1().OSImageStreams().Create(ctx, fixture.Stream(), create))(t)
		factory := startInformers(t, cs)
		testenv.Must(cs.KarpenterV1beta1().OpenshiftNodePools().Create(ctx, fixture.Pool("p"), create))(t)

		testenv.Must(factory.Osac().V1alpha1().BareMetalInstances().Lister().BareMetalInstances("default").Get("i"))(t)
		testenv.Must(factory.Machineconfiguration().V1().OSImageStreams().Lister().Get("cluster"))(t)
		testenv.Eventually(t, func() error {
			_, err := factory.Karpenter().V1beta1().OpenshiftNodePools().Lister().Get("p")
			return err
		})
	})
}

func TestInformersUseAStreamingList(t *testing.T) {
	var mu sync.Mutex
	var queries []url.Values
	config := rest.CopyConfig(shared.Plane(t).Config)
	testenv.Intercept(config, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		mu.Lock()
		queries = append(queries, request.URL.Query())
		mu.Unlock()
		return next.RoundTrip(request)
	})
	startInformers(t, versioned.NewForConfigOrDie(config))
	mu.Lock()
	defer mu.Unlock()
	require.NotEmpty(t, queries)
	for _, query := range queries {
		require.Equal(t, "true", query.Get("sendInitialEvents"), "fell back to a list: %v", query)
	}
}
