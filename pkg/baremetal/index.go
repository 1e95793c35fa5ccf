package baremetal

import (
	"k8s.io/client-go/tools/cache"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
)

const (
	indexOrderID  = "ironpool/order-id"
	indexTenant   = "ironpool/tenant"
	indexHostType = "ironpool/host-type"
	indexPhase    = "ironpool/phase"
	indexPool     = "ironpool/pool"
)

// Indexers returns the indexes that the By functions read. Give them to an informer's AddTypedIndexers.
func Indexers() cache.TypedIndexers[*osacv1alpha1.BareMetalInstance] {
	type instance = *osacv1alpha1.BareMetalInstance
	return cache.TypedIndexers[instance]{
		indexOrderID:  func(i instance) ([]string, error) { return []string{i.Labels[osacv1alpha1.LabelOrderID]}, nil },
		indexTenant:   func(i instance) ([]string, error) { return []string{i.Annotations[osacv1alpha1.AnnotationTenant]}, nil },
		indexHostType: func(i instance) ([]string, error) { return []string{i.Spec.HostType}, nil },
		indexPool:     func(i instance) ([]string, error) { return []string{poolOf(i)}, nil },
		indexPhase:    func(i instance) ([]string, error) { return []string{string(i.Status.Phase)}, nil },
	}
}

// ByOrderID returns the cached instances of an order. More than one is a fault. Do not change them.
func ByOrderID(indexer cache.TypedIndexer[*osacv1alpha1.BareMetalInstance], id string) ([]*osacv1alpha1.BareMetalInstance, error) {
	return indexer.ByTypedIndex(indexOrderID, id)
}

// ByTenant returns the cached instances of a tenant. Do not change them.
func ByTenant(indexer cache.TypedIndexer[*osacv1alpha1.BareMetalInstance], tenant string) ([]*osacv1alpha1.BareMetalInstance, error) {
	return indexer.ByTypedIndex(indexTenant, tenant)
}

// ByHostType returns the cached instances of a host type. Do not change them.
func ByHostType(indexer cache.TypedIndexer[*osacv1alpha1.BareMetalInstance], hostType string) ([]*osacv1alpha1.BareMetalInstance, error) {
	return indexer.ByTypedIndex(indexHostType, hostType)
}

// ByPhase returns the cached instances in a phase. Do not change them.
func ByPhase(
	indexer cache.TypedIndexer[*osacv1alpha1.BareMetalInstance],
	phase osacv1alpha1.Phase,
) ([]*osacv1alpha1.BareMetalInstance, error) {
	return indexer.ByTypedIndex(indexPhase, string(phase))
}

// ByPool returns the cached instances that a pool has made. Do not change them.
func ByPool(
	indexer cache.TypedIndexer[*osacv1alpha1.BareMetalInstance],
	pool *osacv1alpha1.BareMetalPool,
) ([]*osacv1alpha1.BareMetalInstance, error) {
	if pool.UID == "" {
		return nil, nil
	}
	return indexer.ByTypedIndex(indexPool, string(pool.UID))
}
