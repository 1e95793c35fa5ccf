// Package fastcache gives a controller-runtime cache the decoder of fastclient, for ironpool's kinds and for
// Karpenter's NodePool and NodeClaim. Other kinds, and unstructured and metadata-only informers, are left as they are.
//
//	ctrl.NewManager(config, ctrl.Options{NewCache: fastcache.New(fastclient.Options{})})
//
// It links Karpenter. An operator that watches none of Karpenter's kinds can use the package slimcache, which does not.
// On the line for Kubernetes 0.36 the two are the same.
package fastcache

import (
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/ironpool-dev/ironpool/internal/minor/karpenterkinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/cachehook"
	"github.com/ironpool-dev/ironpool/pkg/fastclient"
)

// New returns a constructor of caches. Every cache option keeps its meaning: namespaces, selectors, transforms and NewInformer.
func New(options fastclient.Options) cache.NewCacheFunc {
	return func(config *rest.Config, cacheOptions cache.Options) (cache.Cache, error) {
		karpenterTypes, err := karpenterkinds.Types()
		if err != nil {
			return nil, err
		}
		return cachehook.New(config, cacheOptions, options, karpenterTypes...)
	}
}
