// Package fastclient is the clientset with a faster decoder. Informers on it cost several times less
// CPU, and their objects less memory. Authentication, rate limits, retries, warnings and discovery
// are client-go's, and the objects are the same as the stock clientset returns.
package fastclient

import (
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/clientset/versioned/scheme"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/fastcodec"
	"github.com/ironpool-dev/ironpool/internal/sdk/fastjson/ours"
)

// Options tune the decoder: SkipManagedFields and OnDecodeError. The zero value changes nothing but the speed.
type Options = fastcodec.Options

// DecodeError names an object that does not decode.
type DecodeError = fastcodec.DecodeError

type clientset struct {
	// Interface is the stock clientset, for Discovery. The generated methods hide its others.
	versioned.Interface
	groups map[schema.GroupVersion]rest.Interface
}

// NewForConfig is versioned.NewForConfig with the faster decoder. It asks for JSON and sends JSON,
// but for the body of an Apply, which follows client-go's CBOR feature gates as the stock client's does.
func NewForConfig(config *rest.Config, options Options) (versioned.Interface, error) {
	cs, err := newClientset(rest.CopyConfig(config), options)
	if err != nil {
		return nil, fmt.Errorf("make a clientset: %w", err)
	}
	return cs, nil
}

func newClientset(config *rest.Config, options Options) (*clientset, error) {
	httpClient, err := fastcodec.Connect(config)
	if err != nil {
		return nil, err
	}
	cs := &clientset{groups: map[schema.GroupVersion]rest.Interface{}}
	types := fastcodec.Types{Scheme: scheme.Scheme, Decode: ours.Decode}
	for _, kind := range kinds.All() {
		if version := kind.GroupVersion(); cs.groups[version] == nil {
			if cs.groups[version], err = fastcodec.Client(config, httpClient, types, version, options); err != nil {
				return nil, err
			}
		}
	}
	cs.Interface, err = versioned.NewForConfigAndClient(config, httpClient)
	return cs, err
}
