package testenv

import (
	"net/http"

	"k8s.io/client-go/rest"
)

// Interceptor sees a request, and sends it on through next or answers it.
type Interceptor func(request *http.Request, next http.RoundTripper) (*http.Response, error)

// Intercept puts an Interceptor into every client made from config.
func Intercept(config *rest.Config, intercept Interceptor) {
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return intercepted{intercept, next} })
}

type intercepted struct {
	intercept Interceptor
	next      http.RoundTripper
}

func (i intercepted) RoundTrip(request *http.Request) (*http.Response, error) {
	return i.intercept(request, i.next)
}
