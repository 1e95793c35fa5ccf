package testenv

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
)

// Writes records the requests by which a controller changes something, and can play its death.
type Writes struct {
	// Limit, if not 0, is how many writes get through. The answer to the last is lost.
	Limit int

	mu   sync.Mutex
	seen []string
}

var errDead = errors.New("the test has killed the controller")

// Watch makes a config's clients report to w.
func (w *Writes) Watch(config *rest.Config) {
	Intercept(config, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		path := request.URL.Path
		// Those of start-up and elections, and Events, which are sent in the background.
		incidental := slices.ContainsFunc([]string{"/customresourcedefinitions", "/selfsubjectreviews", "/leases", "/events"},
			func(resource string) bool { return strings.Contains(path, resource) })
		if request.Method == http.MethodGet || incidental {
			return next.RoundTrip(request)
		}
		count := w.admit(request.Method + " " + path)
		if count == 0 {
			return nil, errDead
		}
		if count != w.Limit {
			return next.RoundTrip(request)
		}
		// The last write lands, however soon the controller is stopped.
		response, err := next.RoundTrip(request.WithContext(context.WithoutCancel(request.Context())))
		if err == nil {
			err = response.Body.Close()
		}
		return nil, errors.Join(errDead, err)
	})
}

// admit returns the write's number, or 0 if it is over the limit.
func (w *Writes) admit(write string) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.Limit > 0 && len(w.seen) >= w.Limit {
		return 0
	}
	w.seen = append(w.seen, write)
	return len(w.seen)
}

// Seen returns the writes so far, as method and path.
func (w *Writes) Seen() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.seen)
}

// Background runs a function until stop is called or the test ends. Its error fails the test.
func Background(t testing.TB, run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() { done <- run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		require.NoError(t, <-done)
	})
	t.Cleanup(stop)
	return stop
}

// OneWriteAtATime starts a controller again and again, killing it after each write, until done holds.
// It returns the writes.
func OneWriteAtATime(t testing.TB, start func(*Writes) (stop func()), done func() error) []string {
	t.Helper()
	var all []string
	for done() != nil {
		writes := &Writes{Limit: 1}
		stop := start(writes)
		Eventually(t, func() error {
			if len(writes.Seen()) > 0 {
				return nil
			}
			return done()
		})
		stop()
		all = append(all, writes.Seen()...)
		require.Less(t, len(all), 100, "it does not converge: %v", all)
	}
	return all
}
