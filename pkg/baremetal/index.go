package baremetal

import (
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/minor/index"
)

const (
	indexOrderID  = "ironpool/order-id"
	indexTenant   = "ironpool/tenant"
	indexHostType = "ironpool/host-type"
	indexPhase    = "ironpool/phase"
	indexPool     = "ironpool/pool"
)

// Indexers returns the indexes that the By functions read. Give them to an informer's AddTypedIndexers,
// and give those functions its GetTypedIndexer. On Kubernetes 0.36 that is AddIndexers and GetIndexer.
func Indexers() index.Indexers[*osacv1alpha1.BareMetalInstance] {
	type instance = *osacv1alpha1.BareMetalInstance
	return index.Of(map[string]func(instance) string{
		indexOrderID:  func(i instance) string { return i.Labels[osacv1alpha1.LabelOrderID] },
		indexTenant:   func(i instance) string { return i.Annotations[osacv1alpha1.AnnotationTenant] },
		indexHostType: func(i instance) string { return i.Spec.HostType },
		indexPool:     poolOf,
		indexPhase:    func(i instance) string { return string(i.Status.Phase) },
	})
}

// ByOrderID returns the cached instances of an order. More than one is a fault. Do not change them.
func ByOrderID(indexer index.Indexer[*osacv1alpha1.BareMetalInstance], id string) ([]*osacv1alpha1.BareMetalInstance, error) {
	return index.By[*osacv1alpha1.BareMetalInstance](indexer, indexOrderID, id)
}

// ByTenant returns the cached instances of a tenant. Do not change them.
func ByTenant(indexer index.Indexer[*osacv1alpha1.BareMetalInstance], tenant string) ([]*osacv1alpha1.BareMetalInstance, error) {
	return index.By[*osacv1alpha1.BareMetalInstance](indexer, indexTenant, tenant)
}

// ByHostType returns the cached instances of a host type. Do not change them.
func ByHostType(indexer index.Indexer[*osacv1alpha1.BareMetalInstance], hostType string) ([]*osacv1alpha1.BareMetalInstance, error) {
	return index.By[*osacv1alpha1.BareMetalInstance](indexer, indexHostType, hostType)
}

// ByPhase returns the cached instances in a phase. Do not change them.
func ByPhase(
	indexer index.Indexer[*osacv1alpha1.BareMetalInstance],
	phase osacv1alpha1.Phase,
) ([]*osacv1alpha1.BareMetalInstance, error) {
	return index.By[*osacv1alpha1.BareMetalInstance](indexer, indexPhase, string(phase))
}

// ByPool returns the cached instances that a pool has made. Do not change them.
func ByPool(
	indexer index.Indexer[*osacv1alpha1.BareMetalInstance],
	pool *osacv1alpha1.BareMetalPool,
) ([]*osacv1alpha1.BareMetalInstance, error) {
	if pool.UID == "" {
		return nil, nil
	}
	return index.By[*osacv1alpha1.BareMetalInstance](indexer, indexPool, string(pool.UID))
}
