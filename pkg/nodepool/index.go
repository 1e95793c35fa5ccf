package nodepool

import (
	"strconv"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/minor/index"
)

const (
	indexNodeClass = "ironpool/node-class"
	indexReady     = "ironpool/ready"
)

// Indexers returns the indexes that ByNodeClass and ByReadiness read.
// Give them to an informer's AddTypedIndexers,
// and give those functions its GetTypedIndexer. On Kubernetes 0.36 that is AddIndexers and GetIndexer.
func Indexers() index.Indexers[*karpenterv1beta1.OpenshiftNodePool] {
	type pool = *karpenterv1beta1.OpenshiftNodePool
	return index.Of(map[string]func(pool) string{
		indexNodeClass: func(p pool) string { return nodeClassKey(p.Spec.Template.Spec.NodeClassRef) },
		indexReady:     func(p pool) string { return strconv.FormatBool(IsReady(p)) },
	})
}

// ByNodeClass returns the cached pools that refer to a class by its group, kind and name. Do not change them.
func ByNodeClass(
	indexer index.Indexer[*karpenterv1beta1.OpenshiftNodePool],
	class karpenterv1beta1.NodeClassReference,
) ([]*karpenterv1beta1.OpenshiftNodePool, error) {
	return index.By[*karpenterv1beta1.OpenshiftNodePool](indexer, indexNodeClass, nodeClassKey(class))
}

// ByReadiness returns the cached pools for which IsReady equals ready. Do not change them.
func ByReadiness(
	indexer index.Indexer[*karpenterv1beta1.OpenshiftNodePool],
	ready bool,
) ([]*karpenterv1beta1.OpenshiftNodePool, error) {
	return index.By[*karpenterv1beta1.OpenshiftNodePool](indexer, indexReady, strconv.FormatBool(ready))
}

func nodeClassKey(class karpenterv1beta1.NodeClassReference) string {
	return class.Group + "/" + class.Kind + "/" + class.Name
}
