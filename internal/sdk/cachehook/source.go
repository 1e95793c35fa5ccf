package cachehook

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
)

// source lists and watches one kind with the fast decoder.
type source struct {
	client  rest.Interface
	newList func() (runtime.Object, error)
}

// inPlaceOf makes the requests that stock would. Only stock knows the informer's namespace and selectors,
// so it first rehearses each request, which gives the URL and reaches no server.
func (s source) inPlaceOf(stock toolscache.ListerWatcherWithContext) toolscache.ListerWatcher {
	return &toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			var uri string
			if _, err := stock.ListWithContext(context.WithValue(ctx, rehearsalKey{}, &uri), options); err != nil {
				return nil, err
			}
			list, err := s.newList()
			if err != nil {
				return nil, err
			}
			return list, s.client.Get().RequestURI(uri).Do(ctx).Into(list)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			var uri string
			rehearsed, err := stock.WatchWithContext(context.WithValue(ctx, rehearsalKey{}, &uri), options)
			if err != nil {
				return nil, err
			}
			rehearsed.Stop()
			return s.client.Get().RequestURI(uri).Watch(ctx)
		},
	}
}

// rehearsalKey marks a request whose URL is all that is wanted. Its value is where to put that.
type rehearsalKey struct{}

func withRehearsals(client *http.Client) *http.Client {
	wrapped := *client
	wrapped.Transport = rehearsals{cmp.Or(client.Transport, http.DefaultTransport)}
	return &wrapped
}

type rehearsals struct{ next http.RoundTripper }

func (r rehearsals) RoundTrip(request *http.Request) (*http.Response, error) {
	uri, rehearsed := request.Context().Value(rehearsalKey{}).(*string)
	if !rehearsed {
		return r.next.RoundTrip(request)
	}
	*uri = request.URL.RequestURI()
	nothing := "{}"
	if request.URL.Query().Has("watch") {
		nothing = ""
	}
	return &http.Response{
		StatusCode: http.StatusOK, Request: request,
		Header: http.Header{"Content-Type": {runtime.ContentTypeJSON}}, Body: io.NopCloser(strings.NewReader(nothing)),
	}, nil
}
