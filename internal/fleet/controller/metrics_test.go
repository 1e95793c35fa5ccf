package controller

import (
	"context"
	"errors"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

func TestSyncsShowInMetrics(t *testing.T) {
	config, address := fakecluster.Start(t, fakecluster.Options{}).Config(), testenv.FreeAddress(t)
	testenv.Background(t, func(ctx context.Context) error {
		return Run(ctx, config, Settings{Name: "test", HealthAddress: address}, func(ctx context.Context, env Env) error {
			failing := Measured(env.Metrics, func(context.Context, string) error { return errors.New("no") })
			require.Error(t, failing(ctx, "key"))
			<-ctx.Done()
			return nil
		})
	})
	testenv.AwaitPage(t, address+"/metrics", http.StatusOK, `ironpool_sync_duration_seconds_count{result="error"} 1`)
}

func TestALeaderIsReadyOnceStartedAndAStandbyAtOnce(t *testing.T) {
	config, mayStart := fakecluster.Start(t, fakecluster.Options{}).Config(), make(chan struct{})
	start := func() (address string) {
		address = testenv.FreeAddress(t)
		testenv.Background(t, func(ctx context.Context) error {
			return Run(ctx, config, Settings{Name: "test", HealthAddress: address}, func(ctx context.Context, env Env) error {
				started := env.Health.Starting(ctx, "the test")
				<-mayStart
				started()
				<-ctx.Done()
				return nil
			})
		})
		return address
	}
	leader := start()
	testenv.AwaitPage(t, leader+"/readyz", http.StatusInternalServerError, "waiting for the test")
	testenv.AwaitProbe(t, leader, http.StatusOK, "ok")
	testenv.AwaitPage(t, start()+"/readyz", http.StatusOK, "ok")
	close(mayStart)
	testenv.AwaitPage(t, leader+"/readyz", http.StatusOK, "ok")
}
