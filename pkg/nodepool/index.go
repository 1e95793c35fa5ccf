package nodepool

import (
	"strconv"

	"k8s.io/client-go/tools/cache"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
)

const (
	indexNodeClass = "ironpool/node-class"
	indexReady     = "ironpool/ready"
)

// Indexers returns the indexes that ByNodeClass and ByReadiness read.
// Give them to an informer's AddTypedIndexers.
func Indexers() cache.TypedIndexers[*karpenterv1beta1.OpenshiftNodePool] {
	return cache.TypedIndexers[*karpenterv1beta1.OpenshiftNodePool]{
		indexNodeClass: func(pool *karpenterv1beta1.OpenshiftNodePool) ([]string, error) {
			return []string{nodeClassKey(pool.Spec.Template.Spec.NodeClassRef)}, nil
		},
		indexReady: func(pool *karpenterv1beta1.OpenshiftNodePool) ([]string, error) {
			return []string{strconv.FormatBool(IsReady(pool))}, nil
		},
	}
}

// ByNodeClass returns the cached pools that refer to a class by its group, kind and name. Do not change them.
func ByNodeClass(
	indexer cache.TypedIndexer[*karpenterv1beta1.OpenshiftNodePool],
	class karpenterv1beta1.NodeClassReference,
) ([]*karpenterv1beta1.OpenshiftNodePool, error) {
	return indexer.ByTypedIndex(indexNodeClass, nodeClassKey(class))
}

// ByReadiness returns the cached pools for which IsReady equals ready. Do not change them.
func ByReadiness(
	indexer cache.TypedIndexer[*karpenterv1beta1.OpenshiftNodePool],
	ready bool,
) ([]*karpenterv1beta1.OpenshiftNodePool, error) {
	return indexer.ByTypedIndex(indexReady, strconv.FormatBool(ready))
}

func nodeClassKey(class karpenterv1beta1.NodeClassReference) string {
	return class.Group + "/" + class.Kind + "/" + class.Name
}
