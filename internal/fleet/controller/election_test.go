package controller

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

// The time here is synctest's, so it is exact.
func TestLeaderThatIsCutOffStopsBeforeItsLeaseRunsOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var created atomic.Bool
		config := &rest.Config{Host: "http://lease.invalid", ContentConfig: rest.ContentConfig{ContentType: "application/json"}}
		testenv.Intercept(config, func(request *http.Request, _ http.RoundTripper) (*http.Response, error) {
			if created.Load() {
				<-request.Context().Done()
				return nil, request.Context().Err()
			}
			if request.Method == http.MethodGet {
				return &http.Response{StatusCode: http.StatusNotFound, Body: http.NoBody}, nil
			}
			created.Store(true)
			return &http.Response{StatusCode: http.StatusCreated, Body: request.Body}, nil
		})
		ctx, stop := context.WithCancel(t.Context())
		var led time.Duration
		env := Env{Kube: kubernetes.NewForConfigOrDie(config), Namespace: "n"}
		err := newElection("n", "lease", func() {}).lead(ctx, env, func(ctx context.Context, _ Env) error {
			elected := time.Now()
			<-ctx.Done()
			led = time.Since(elected)
			stop()
			return nil
		})
		require.NoError(t, err)
		require.Positive(t, led)
		require.Less(t, led, 15*time.Second)
	})
}

// The inner election stops with the outer one. It must not go on to report a Lease that it no longer renews.
func TestAStandbyIsHealthyAfterAPeerHasTakenTheOuterLease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := fakecluster.Start(t, fakecluster.Options{})
		var health atomic.Pointer[Health]
		testenv.Background(t, func(ctx context.Context) error {
			return Run(ctx, cluster.Config(), Settings{Name: "test", OnePerCluster: true}, func(ctx context.Context, env Env) error {
				health.Store(env.Health)
				<-ctx.Done()
				return nil
			})
		})
		synctest.Wait()

		// The leader is cut off, so it can release neither Lease. A peer then takes the one in kube-system.
		reconnect := cluster.Inject(fakecluster.Fault{Err: errors.New("cut off")})
		time.Sleep(30 * time.Second)
		reconnect()
		peers := `{"spec":{"holderIdentity":"peer","leaseDurationSeconds":3600}}`
		leases := kubernetes.NewForConfigOrDie(cluster.Config()).CoordinationV1().Leases(metav1.NamespaceSystem)
		testenv.Must(leases.Patch(t.Context(), "test", types.MergePatchType, []byte(peers), metav1.PatchOptions{}))(t)

		time.Sleep(5 * time.Minute)
		require.NoError(t, health.Load().ready())
	})
}
