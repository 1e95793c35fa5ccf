package karpenter

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"
	"k8s.io/client-go/rest"
	karpapis "sigs.k8s.io/karpenter/pkg/apis"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ironpool-dev/ironpool"
	"github.com/ironpool-dev/ironpool/internal/sdk/fastcodec"
	decoders "github.com/ironpool-dev/ironpool/internal/sdk/fastjson/karpenter"
	"github.com/ironpool-dev/ironpool/internal/sdk/safewrite"
)

var groupVersion = schema.GroupVersion{Group: karpapis.Group, Version: "v1"}

// AddToScheme registers NodePool and NodeClaim. Karpenter itself only adds them to client-go's global scheme.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(groupVersion, &karpv1.NodePool{}, &karpv1.NodePoolList{}, &karpv1.NodeClaim{}, &karpv1.NodeClaimList{})
	metav1.AddToGroupVersion(scheme, groupVersion)
	return nil
}

// ResourceInterface is a typed client for one of Karpenter's kinds, T, whose list is L.
// Its writes change only what the caller changed, and keep `budgets: []`.
type ResourceInterface[T, L runtime.Object] interface {
	Get(ctx context.Context, name string, options metav1.GetOptions) (T, error)
	List(ctx context.Context, options metav1.ListOptions) (L, error)
	Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error)
	Create(ctx context.Context, object T, options metav1.CreateOptions) (T, error)
	Update(ctx context.Context, object T, options metav1.UpdateOptions) (T, error)
	UpdateStatus(ctx context.Context, object T, options metav1.UpdateOptions) (T, error)
	Patch(
		ctx context.Context,
		name string,
		patchType types.PatchType,
		data []byte,
		options metav1.PatchOptions,
		subresources ...string,
	) (T, error)
	Delete(ctx context.Context, name string, options metav1.DeleteOptions) error
}

type (
	// NodePoolInterface is a typed client for NodePools.
	NodePoolInterface = ResourceInterface[*karpv1.NodePool, *karpv1.NodePoolList]
	// NodeClaimInterface is a typed client for NodeClaims.
	NodeClaimInterface = ResourceInterface[*karpv1.NodeClaim, *karpv1.NodeClaimList]
)

// Interface gives the typed clients for Karpenter's kinds.
type Interface interface {
	NodePools() NodePoolInterface
	NodeClaims() NodeClaimInterface
}

type clientset struct {
	client     rest.Interface
	parameters runtime.ParameterCodec
}

// NewForConfig returns clients for Karpenter's kinds, which are as fast and as safe as ironpool's own. Karpenter's CRDs accept
// values that its types cannot decode, so give ironpool.OnDecodeError to an informer that one such object must not stop.
func NewForConfig(config *rest.Config, options ...ironpool.Option) (Interface, error) {
	scheme := runtime.NewScheme()
	if err := AddToScheme(scheme); err != nil {
		return nil, err
	}
	config = fastcodec.Tuned(config, options...)
	config.GroupVersion, config.APIPath = new(groupVersion), "/apis"
	config.UserAgent = cmp.Or(config.UserAgent, rest.DefaultKubernetesUserAgent())
	fastcodec.Configure(config, fastcodec.Types{Scheme: scheme, Decode: decoders.Decode})
	client, err := rest.RESTClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("make a Karpenter client: %w", err)
	}
	return clientset{client, runtime.NewParameterCodec(scheme)}, nil
}

// FastDecoder is an option for the package operator, whose caches and clients then decode NodePools and NodeClaims fast too.
// Their writes are safe without it.
func FastDecoder() ironpool.Option {
	return func(options *fastcodec.Options) { options.Decoders[groupVersion.Group] = decoders.Decode }
}

// ErrUnsetDuration is wrapped when Create is refused because a NodePool's expireAfter or consolidateAfter is the zero value.
var ErrUnsetDuration = safewrite.ErrUnsetDuration

// Never is that duration, for a NodePool that is to be created. Karpenter's own Never is the zero value, and so looks unset.
// NodePool.Hash tells the two apart, so take the hash of the stored NodePool.
func Never() karpv1.NillableDuration {
	return karpv1.NillableDuration{Raw: []byte(strconv.Quote(karpv1.Never))}
}

// noBuilder stands for the apply builders that Karpenter lacks.
type noBuilder = *metav1ac.ObjectMetaApplyConfiguration

func (c clientset) NodePools() NodePoolInterface {
	return safewrite.NewClient[*karpv1.NodePool, *karpv1.NodePoolList, noBuilder](
		"nodepools", c.client, c.parameters, "", empty[karpv1.NodePool], empty[karpv1.NodePoolList])
}

func (c clientset) NodeClaims() NodeClaimInterface {
	return safewrite.NewClient[*karpv1.NodeClaim, *karpv1.NodeClaimList, noBuilder](
		"nodeclaims", c.client, c.parameters, "", empty[karpv1.NodeClaim], empty[karpv1.NodeClaimList])
}

func empty[T any]() *T { return new(T) }
