package controller

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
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
	testenv.Eventually(t, func() error {
		request := testenv.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address+"/metrics", nil))(t)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		body, err := io.ReadAll(response.Body)
		require.NoError(t, errors.Join(err, response.Body.Close()))
		return testenv.Want(strings.Contains(string(body), `ironpool_sync_duration_seconds_count{result="error"} 1`), true)
	})
}
