package baremetal_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/cache"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	osacinformers "github.com/ironpool-dev/ironpool/informers/externalversions/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
	"github.com/ironpool-dev/ironpool/pkg/strictfake"
)

func TestIndexes(t *testing.T) {
	full, other := fixture.FullInstance(), fixture.Instance("other")
	other.Spec.HostType = "large"
	informer := osacinformers.NewTypedBareMetalInstanceInformer(strictfake.NewClientset(full, other), "", 0, baremetal.Indexers())
	go informer.RunWithContext(t.Context())
	require.True(t, cache.WaitFor(t.Context(), "", informer.HasSyncedChecker()))
	indexer := informer.GetTypedIndexer()
	for _, found := range [][]*osacv1alpha1.BareMetalInstance{
		testenv.Must(baremetal.ByOrderID(indexer, full.Labels[osacv1alpha1.LabelOrderID]))(t),
		testenv.Must(baremetal.ByTenant(indexer, "blue"))(t),
		testenv.Must(baremetal.ByHostType(indexer, "fc430"))(t),
		testenv.Must(baremetal.ByPhase(indexer, osacv1alpha1.PhaseReady))(t),
	} {
		require.Len(t, found, 1)
		require.Equal(t, "full", found[0].Name)
	}
}
