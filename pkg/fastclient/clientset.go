// Package fastclient is the clientset with a faster decoder. Informers on it cost several times less
// CPU, and their objects less memory. Authentication, rate limits, retries, warnings and discovery
// are client-go's, and the objects are the same as the stock clientset returns.
package fastclient

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	machineconfigurationv1 "github.com/ironpool-dev/ironpool/api/machineconfiguration/v1"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/clientset/versioned/scheme"
	karpenterclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/karpenter/v1beta1"
	machineconfigurationclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/machineconfiguration/v1"
	osacclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/fastcodec"
)

// Options tune the decoder. The zero value changes nothing but the speed.
type Options struct {
	// SkipManagedFields leaves metadata.managedFields unset on every object that the client returns.
	// The Extract functions then find nothing, and applying what they return removes the manager's
	// fields. An Update of such an object leaves the stored managedFields alone.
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

// DecodeError names an object that does not decode, in its fields Kind, Namespace and Name. Err is the cause.
type DecodeError = fastcodec.DecodeError

type clientset struct {
	discovery                             *discovery.DiscoveryClient
	karpenter, osac, machineconfiguration rest.Interface
}

// NewForConfig is versioned.NewForConfig with the faster decoder. It always speaks JSON.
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
	groupClient := func(kind schema.GroupVersionKind) (rest.Interface, error) {
		return fastcodec.Client(config, httpClient, scheme.Scheme, kind, fastcodec.Options(options))
	}
	var cs clientset
	var errs [4]error
	cs.discovery, errs[0] = discovery.NewDiscoveryClientForConfigAndClient(config, httpClient)
	cs.karpenter, errs[1] = groupClient(karpenterv1beta1.SchemeGroupVersion.WithKind("OpenshiftNodePool"))
	cs.osac, errs[2] = groupClient(osacv1alpha1.SchemeGroupVersion.WithKind("BareMetalInstance"))
	cs.machineconfiguration, errs[3] = groupClient(machineconfigurationv1.SchemeGroupVersion.WithKind("OSImageStream"))
	return &cs, cmp.Or(errs[:]...)
}

func (c *clientset) Discovery() discovery.DiscoveryInterfaces { return c.discovery }

func (c *clientset) KarpenterV1beta1() karpenterclient.KarpenterV1beta1Interface {
	return karpenterclient.New(c.karpenter)
}

func (c *clientset) OsacV1alpha1() osacclient.OsacV1alpha1Interface { return osacclient.New(c.osac) }

func (c *clientset) MachineconfigurationV1() machineconfigurationclient.MachineconfigurationV1Interface {
	return machineconfigurationclient.New(c.machineconfiguration)
}
