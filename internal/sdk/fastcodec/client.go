// Package fastcodec puts the decoder of fastjson into client-go's REST client.
package fastcodec

import (
	"cmp"
	"fmt"
	"net/http"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"

	"github.com/ironpool-dev/ironpool/internal/sdk/fastjson"
)

// Connect sets config's defaults and returns its connection pool. Clients made from the two share
// the pool and one rate limiter, as the groups of a stock clientset do.
func Connect(config *rest.Config) (*http.Client, error) {
	config.UserAgent = cmp.Or(config.UserAgent, rest.DefaultKubernetesUserAgent())
	if config.RateLimiter == nil && config.QPS > 0 {
		if config.Burst <= 0 {
			return nil, fmt.Errorf("QPS is %v, so Burst must be over 0", config.QPS)
		}
		config.RateLimiter = flowcontrol.NewTokenBucketRateLimiter(config.QPS, config.Burst)
	}
	return rest.HTTPClientFor(config)
}

// Types are kinds that have generated decoders.
type Types struct {
	Scheme *runtime.Scheme
	Decode fastjson.Root
}

// Client returns a client for one version of a group. It is built by hand because the generated constructors overwrite the serializer.
func Client(
	config *rest.Config,
	httpClient *http.Client,
	types Types,
	version schema.GroupVersion,
	options Options,
) (rest.Interface, error) {
	own := *config
	own.GroupVersion, own.APIPath = &version, "/apis"
	own.ContentType, own.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	own.NegotiatedSerializer = newCodec(types, version, options)
	return rest.RESTClientForConfigAndClient(&own, httpClient)
}

// Decodes says whether there is a generated decoder for the type of a new object. Programs may add others to a scheme.
func (t Types) Decodes(object any) bool {
	return fastjson.NewDecoder(t.Decode).Decode([]byte("{}"), object)
}
