//go:build realserver

package sdk

import (
	"errors"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
)

// The informer is kept away while the server restarts and objects change.
func TestInformerOutlastsARestartAndAnExpiredVersion(t *testing.T) {
	ctx, plane := testenv.Context(t), shared.Plane(t)
	testenv.Wipe(t, plane.Config)
	var away atomic.Bool
	config := rest.CopyConfig(plane.Config)
	testenv.Intercept(config, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if away.Load() {
			return nil, errors.New("no route")
		}
		return next.RoundTrip(request)
	})
	pools, cs := versioned.NewForConfigOrDie(plane.Config).KarpenterV1beta1().OpenshiftNodePools(), versioned.NewForConfigOrDie(config)
	testenv.Must(pools.Create(ctx, fixture.Pool("before"), metav1.CreateOptions{}))(t)
	lister := startInformers(t, cs).Karpenter().V1beta1().OpenshiftNodePools().Lister()

	away.Store(true)
	require.NoError(t, plane.StopAPIServer())
	require.NoError(t, plane.StartAPIServer(ctx))
	require.NoError(t, pools.Delete(ctx, "before", metav1.DeleteOptions{}))
	testenv.Must(pools.Create(ctx, fixture.Pool("after"), metav1.CreateOptions{}))(t)
	away.Store(false)

	testenv.Eventually(t, func() error {
		cached := testenv.Must(lister.List(labels.Everything()))(t)
		return testenv.Want(len(cached) == 1 && cached[0].Name == "after", true)
	})
	expired := testenv.Must(cs.KarpenterV1beta1().OpenshiftNodePools().Watch(ctx, metav1.ListOptions{ResourceVersion: "1"}))(t)
	defer expired.Stop()
	require.True(t, apierrors.IsResourceExpired(apierrors.FromObject((<-expired.ResultChan()).Object)))
}
