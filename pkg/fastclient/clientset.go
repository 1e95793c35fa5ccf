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
	"github.com/ironpool-dev/ironpool/internal/fastcodec"
	"github.com/ironpool-dev/ironpool/internal/fastjson/ours"
	"github.com/ironpool-dev/ironpool/internal/kinds"
)

// Options tune the decoder. The zero value changes nothing but the speed.
type Options struct {
	// SkipManagedFields leaves metadata.managedFields unset on every object that the client returns.
	// The Extract functions then find nothing, and applying what they return removes the manager's
	// fields: ssa.Extract fails instead. An Update of such an object leaves the stored managedFields alone.
	SkipManagedFields bool

	// OnDecodeError, if set, is told of each object in a list or a watch that does not decode, and the
	// rest go on. It may be called from several goroutines. Without it, one such object fails the call,
	// and so stops an informer.
	//
	// A list leaves the object out. A watch sends a bookmark in its place or, for its deletion, just its
	// metadata. So an informer keeps the last good version until it lists again, and then reports the
	// object deleted though it still exists: read from the server before acting on that.
	OnDecodeError func(*DecodeError)
}

// DecodeError names an object that does not decode.
type DecodeError struct {
	Kind, Namespace, Name string
	// Err is the cause.
	Err error
}

func (e *DecodeError) Error() string {
	name := e.Name
	if e.Namespace != "" {
		name = e.Namespace + "/" + name
	}
	return fmt.Sprintf("decode %s %q: %v", e.Kind, name, e.Err)
}

func (e *DecodeError) Unwrap() error { return e.Err }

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
			codecOptions := fastcodec.OptionsOf(options.SkipManagedFields, options.OnDecodeError)
			if cs.groups[version], err = fastcodec.Client(config, httpClient, types, version, codecOptions); err != nil {
				return nil, err
			}
		}
	}
	cs.Interface, err = versioned.NewForConfigAndClient(config, httpClient)
	return cs, err
}
