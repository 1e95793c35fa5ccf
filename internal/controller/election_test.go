package controller

import (
	"context"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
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
