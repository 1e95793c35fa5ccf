package operator

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
)

// exchange lets this package supply the body of a request that controller-runtime makes, or decode the answer.
//
// controller-runtime has no hook for either, and only it knows an informer's namespace and selectors, a client's
// options, and what must follow a write. So it makes each request itself, with its own rate limit, retries and
// metrics, and the exchange travels to the transport in the request's context.
type exchange struct {
	*handled
	// body, if set, is sent in place of the request's own. The stock client then decodes the answer too.
	body []byte
	// answer is that of a request which has succeeded, and stream that of a watch.
	answer []byte
	stream io.ReadCloser
}

type exchangeKey struct{}

func (e *exchange) in(ctx context.Context) context.Context {
	return context.WithValue(ctx, exchangeKey{}, e)
}

// withExchanges returns the given client, or else one for config, with and without the transport that makes exchanges.
func withExchanges(config *rest.Config, given *http.Client) (plain, exchanging *http.Client, err error) {
	if given == nil {
		config = rest.CopyConfig(config)
		config.UserAgent = cmp.Or(config.UserAgent, rest.DefaultKubernetesUserAgent())
		if given, err = rest.HTTPClientFor(config); err != nil {
			return nil, nil, err
		}
	}
	wrapped := *given
	wrapped.Transport = exchanges{cmp.Or(given.Transport, http.DefaultTransport)}
	return given, &wrapped, nil
}

type exchanges struct{ next http.RoundTripper }

// WrappedRoundTripper lets client-go reach the connection pool, to close idle connections.
func (t exchanges) WrappedRoundTripper() http.RoundTripper { return t.next }

func (t exchanges) RoundTrip(request *http.Request) (*http.Response, error) {
	e, _ := request.Context().Value(exchangeKey{}).(*exchange)
	// The same context may serve other requests on the way, such as those of discovery.
	if e == nil || !strings.Contains(request.URL.Path, "/"+e.resource) || (e.body == nil) != (request.Method == http.MethodGet) {
		return t.next.RoundTrip(request)
	}
	// Another such transport below this one must not make the exchange again.
	request = request.Clone((*exchange)(nil).in(request.Context()))
	request.Header.Set("Accept", runtime.ContentTypeJSON)
	if e.body != nil {
		if err := replaceBody(request, e.body); err != nil {
			return nil, err
		}
	}
	response, err := t.next.RoundTrip(request)
	if err != nil || response.StatusCode >= http.StatusMultipleChoices {
		return response, err
	}

	if request.URL.Query().Has("watch") {
		// The stock watch sees no event, and stays open until it is stopped: its end would cancel a request that has a timeout.
		e.stream = response.Body
		response.Body, _ = io.Pipe()
		return response, nil
	}
	e.answer, err = io.ReadAll(response.Body)
	if err := errors.Join(err, response.Body.Close()); err != nil {
		return nil, err
	}
	left := []byte("{}")
	if e.body != nil {
		left = e.answer
	}
	response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(left)), int64(len(left))
	return response, nil
}

// replaceBody sends JSON, also where the stock client would have sent CBOR.
func replaceBody(request *http.Request, body []byte) error {
	if request.Body != nil {
		if err := request.Body.Close(); err != nil {
			return err
		}
	}
	request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	switch request.Header.Get("Content-Type") {
	case runtime.ContentTypeCBOR:
		request.Header.Set("Content-Type", runtime.ContentTypeJSON)
	case string(types.ApplyCBORPatchType):
		request.Header.Set("Content-Type", string(types.ApplyPatchType))
	}
	return nil
}
