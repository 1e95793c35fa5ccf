// Package slimcache is fastcache for ironpool's kinds alone, so it links no Karpenter.
// Other kinds, and unstructured and metadata-only informers, keep the stock decoder.
//
//	ctrl.NewManager(config, ctrl.Options{NewCache: slimcache.New(fastclient.Options{})})
package slimcache

import (
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"

	"github.com/ironpool-dev/ironpool/internal/sdk/cachehook"
	"github.com/ironpool-dev/ironpool/pkg/fastclient"
)

// New returns a constructor of caches. Every cache option keeps its meaning: namespaces, selectors, transforms and NewInformer.
func New(options fastclient.Options) cache.NewCacheFunc {
	return func(config *rest.Config, cacheOptions cache.Options) (cache.Cache, error) {
		return cachehook.New(config, cacheOptions, options)
	}
}
