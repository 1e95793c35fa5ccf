package ownwrite_test

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	ctrlcache "sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/clientset/versioned/scheme"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/ownwrite"
)

func TestAwaitGetOnACacheOfSeveralNamespaces(t *testing.T) {
	config := fakecluster.Start(t, fakecluster.Options{}).Config()
	namespaces := map[string]ctrlcache.Config{"default": {}, "kube-system": {}}
	cached := testenv.Must(ctrlcache.New(config, ctrlcache.Options{Scheme: scheme.Scheme, DefaultNamespaces: namespaces}))(t)
	testenv.Background(t, cached.Start)
	require.True(t, cached.WaitForCacheSync(t.Context()))
	c, written := testenv.Must(client.New(config, client.Options{Scheme: scheme.Scheme}))(t), fixture.Instance("db")
	require.NoError(t, c.Create(t.Context(), written))
	for i := range 50 {
		written.Labels = map[string]string{"round": strconv.Itoa(i)}
		require.NoError(t, c.Update(t.Context(), written))
		require.NoError(t, ownwrite.AwaitGet(testenv.Context(t), cached.Get, written))
		seen := &osacv1alpha1.BareMetalInstance{}
		require.NoError(t, cached.Get(t.Context(), client.ObjectKeyFromObject(written), seen))
		require.Equal(t, written.Labels, seen.Labels)
	}
}
