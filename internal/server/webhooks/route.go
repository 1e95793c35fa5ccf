// Package webhooks calls a fake cluster's webhooks, through the API server's own plugins.
package webhooks

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	webhookutil "k8s.io/apiserver/pkg/util/webhook"
	"k8s.io/client-go/rest"
)

// Route says how webhooks are reached. Where no handler answers, a URL is called as it is, and a service cannot be reached.
type Route struct {
	// Fallback, if set, answers for every webhook that no manager has.
	Fallback http.Handler
	latest   atomic.Pointer[served]
}

// served is one manager's webhooks, with those of the managers before it.
type served struct {
	mux     *http.ServeMux
	earlier *served
}

// Add makes a mux answer for the webhooks whose paths it has, whatever their addresses.
func (r *Route) Add(mux *http.ServeMux) {
	for added := (&served{mux: mux}); ; {
		if added.earlier = r.latest.Load(); r.latest.CompareAndSwap(added.earlier, added) {
			return
		}
	}
}

// handlerFor returns nil if nothing in this process answers.
func (r *Route) handlerFor(request *http.Request) http.Handler {
	for each := r.latest.Load(); each != nil; each = each.earlier {
		if _, pattern := each.mux.Handler(request); pattern != "" {
			return each.mux
		}
	}
	return r.Fallback
}

// Wrap is a webhookutil.AuthenticationInfoResolverWrapper, which is where the server lets a webhook's client be changed.
func (r *Route) Wrap(stock webhookutil.AuthenticationInfoResolver) webhookutil.AuthenticationInfoResolver {
	return &webhookutil.AuthenticationInfoResolverDelegator{
		ClientConfigForFunc: func(address string) (*rest.Config, error) {
			config, err := stock.ClientConfigFor(address)
			if err == nil {
				config.Wrap(func(network http.RoundTripper) http.RoundTripper { return call{r, network} })
			}
			return config, err
		},
		ClientConfigForServiceFunc: func(string, string, int) (*rest.Config, error) {
			return &rest.Config{WrapTransport: func(http.RoundTripper) http.RoundTripper { return call{route: r} }}, nil
		},
	}
}

// call is the transport to one webhook. It has no network if that names a service.
type call struct {
	route   *Route
	network http.RoundTripper
}

// RoundTrip dials nothing while there is a handler.
func (c call) RoundTrip(sent *http.Request) (*http.Response, error) {
	handler := c.route.handlerFor(sent)
	if handler == nil && c.network != nil {
		return c.network.RoundTrip(sent)
	}
	body, err := io.ReadAll(sent.Body)
	if err := errors.Join(err, sent.Body.Close()); err != nil {
		return nil, err
	}
	if handler == nil {
		return nil, fmt.Errorf("no endpoints available for the service: no manager of fakemanager.New has the path %s, and Options.WebhookHandler is not set", sent.URL.Path)
	}

	// As over a network, the handler gets none of the values of the server's context.
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	received := sent.Clone(ctx)
	received.Body = io.NopCloser(bytes.NewReader(body))
	answer, done := httptest.NewRecorder(), make(chan error, 1)
	go func() {
		defer close(done)
		defer func() {
			if cause := recover(); cause != nil {
				done <- fmt.Errorf("the webhook's handler panicked: %v", cause)
			}
		}()
		handler.ServeHTTP(answer, received)
	}()
	select {
	case <-sent.Context().Done():
		return nil, sent.Context().Err()
	case err := <-done:
		if err != nil {
			return nil, err
		}
		return answer.Result(), nil
	}
}
