package testenv

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FreeAddress returns a loopback address that nothing listens on.
func FreeAddress(t testing.TB) string {
	listener := Must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))(t)
	require.NoError(t, listener.Close())
	return listener.Addr().String()
}

// AwaitProbe waits until a controller's /healthz gives a status, and a body with some text.
func AwaitProbe(t testing.TB, address string, status int, text string) {
	t.Helper()
	AwaitPage(t, address+"/healthz", status, text)
}

// AwaitPage waits until an address and a path give a status, and a body with some text.
func AwaitPage(t testing.TB, page string, status int, text string) {
	t.Helper()
	Eventually(t, func() error {
		request := Must(http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+page, nil))(t)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		body, err := io.ReadAll(response.Body)
		if response.StatusCode != status || !strings.Contains(string(body), text) {
			err = fmt.Errorf("the probe says %d: %s", response.StatusCode, body)
		}
		return errors.Join(err, response.Body.Close())
	})
}
