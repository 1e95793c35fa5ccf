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

	webhookutil "k8s.io/apiserver/pkg/util/webhook"
	"k8s.io/client-go/rest"
)

// Route says how webhooks are reached. With no Handler, a URL is called as it is, and a service cannot be reached.
type Route struct {
	// Handler answers for every webhook, whatever its address.
	Handler http.Handler
}

// Wrap is a webhookutil.AuthenticationInfoResolverWrapper, which is where the server lets a webhook's client be changed.
func (r Route) Wrap(stock webhookutil.AuthenticationInfoResolver) webhookutil.AuthenticationInfoResolver {
	inProcess := func() *rest.Config {
		return &rest.Config{WrapTransport: func(http.RoundTripper) http.RoundTripper { return r }}
	}
	return &webhookutil.AuthenticationInfoResolverDelegator{
		ClientConfigForFunc: func(address string) (*rest.Config, error) {
			if r.Handler == nil {
				return stock.ClientConfigFor(address)
			}
			return inProcess(), nil
		},
		ClientConfigForServiceFunc: func(string, string, int) (*rest.Config, error) { return inProcess(), nil },
	}
}

// RoundTrip gives a call to the handler. It dials nothing.
func (r Route) RoundTrip(sent *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(sent.Body)
	if err := errors.Join(err, sent.Body.Close()); err != nil {
		return nil, err
	}
	if r.Handler == nil {
		return nil, errors.New("no endpoints available for the service: a fake cluster reaches one only through Options.WebhookHandler")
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
		r.Handler.ServeHTTP(answer, received)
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
