package karpenter

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/listers"
	"k8s.io/client-go/tools/cache"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// NewNodePoolInformer returns an informer on all NodePools, for the caller to run.
func NewNodePoolInformer(nodePools NodePoolInterface, resync time.Duration) cache.TypedSharedIndexInformer[*karpv1.NodePool] {
	return cache.NewTypedSharedIndexInformer[*karpv1.NodePool](newInformer(nodePools, &karpv1.NodePool{}, resync))
}

// NewNodeClaimInformer returns an informer on all NodeClaims, for the caller to run.
func NewNodeClaimInformer(nodeClaims NodeClaimInterface, resync time.Duration) cache.TypedSharedIndexInformer[*karpv1.NodeClaim] {
	return cache.NewTypedSharedIndexInformer[*karpv1.NodeClaim](newInformer(nodeClaims, &karpv1.NodeClaim{}, resync))
}

// NewNodePoolLister reads NodePools from an informer's indexer. Do not change what it returns.
func NewNodePoolLister(indexer cache.Indexer) listers.ResourceIndexer[*karpv1.NodePool] {
	return listers.New[*karpv1.NodePool](indexer, groupVersion.WithResource("nodepools").GroupResource())
}

// NewNodeClaimLister reads NodeClaims from an informer's indexer. Do not change what it returns.
func NewNodeClaimLister(indexer cache.Indexer) listers.ResourceIndexer[*karpv1.NodeClaim] {
	return listers.New[*karpv1.NodeClaim](indexer, groupVersion.WithResource("nodeclaims").GroupResource())
}

func newInformer[T, L runtime.Object](client ResourceInterface[T, L], example T, resync time.Duration) cache.SharedIndexInformer {
	source := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return client.List(ctx, options)
		},
		WatchFuncWithContext: client.Watch,
	}
	return cache.NewSharedIndexInformer(cache.ToListWatcherWithWatchListSemantics(source, client), example, resync, cache.Indexers{})
}
