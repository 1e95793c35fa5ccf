package karpenter

import (
	"cmp"
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/gentype"
	"k8s.io/client-go/rest"
	karpapis "sigs.k8s.io/karpenter/pkg/apis"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ironpool-dev/ironpool/internal/sdk/fastcodec"
	decoders "github.com/ironpool-dev/ironpool/internal/sdk/fastjson/karpenter"
	"github.com/ironpool-dev/ironpool/pkg/fastclient"
)

var groupVersion = schema.GroupVersion{Group: karpapis.Group, Version: "v1"}

// AddToScheme registers NodePool and NodeClaim. Karpenter itself only adds them to client-go's global scheme.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(groupVersion, &karpv1.NodePool{}, &karpv1.NodePoolList{}, &karpv1.NodeClaim{}, &karpv1.NodeClaimList{})
	metav1.AddToGroupVersion(scheme, groupVersion)
	return nil
}

// ResourceInterface is a typed client for one of Karpenter's kinds, T, whose list is L.
// Create and Update send Karpenter's structs, which drop `budgets: []` and send an unset duration
// as Never. Patch and the function Apply do not.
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

// NewForConfig returns clients for Karpenter's kinds.
func NewForConfig(config *rest.Config) (Interface, error) {
	return NewWithOptions(config, fastclient.Options{})
}

// NewWithOptions is NewForConfig with the options of fastclient. Karpenter's CRDs accept values that
// its types cannot decode, so set OnDecodeError for an informer that one such object must not stop.
func NewWithOptions(config *rest.Config, options fastclient.Options) (Interface, error) {
	scheme := runtime.NewScheme()
	if err := AddToScheme(scheme); err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.Burst = cmp.Or(config.Burst, rest.DefaultBurst) // a QPS alone is enough here, as for a single REST client
	httpClient, err := fastcodec.Connect(config)
	if err != nil {
		return nil, fmt.Errorf("make a Karpenter client: %w", err)
	}
	client, err := fastcodec.Client(
		config,
		httpClient,
		fastcodec.Types{Scheme: scheme, Decode: decoders.Decode},
		groupVersion,
		options,
	)
	if err != nil {
		return nil, fmt.Errorf("make a Karpenter client: %w", err)
	}
	return clientset{client, runtime.NewParameterCodec(scheme)}, nil
}

func (c clientset) NodePools() NodePoolInterface {
	return gentype.NewClientWithList("nodepools", c.client, c.parameters, "", empty[karpv1.NodePool], empty[karpv1.NodePoolList])
}

func (c clientset) NodeClaims() NodeClaimInterface {
	return gentype.NewClientWithList("nodeclaims", c.client, c.parameters, "", empty[karpv1.NodeClaim], empty[karpv1.NodeClaimList])
}

func empty[T any]() *T { return new(T) }
