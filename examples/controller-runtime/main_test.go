package main

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
)

// The test runs in a synctest bubble, where this minute passes as soon as the operator is idle.
func settle() { time.Sleep(time.Minute) }

func TestTeamGetsAPoolAndAHostUntilItIsDeleted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := t.Context()
		cluster := fakecluster.Start(t, fakecluster.Options{CRDPaths: []string{"crd.yaml"}, GarbageCollection: true})
		hub, err := simulate.NewHub(cluster.Config(), simulate.HubOptions{Step: time.Second})
		require.NoError(t, err)
		stopped := make(chan error)
		go func() { stopped <- run(ctx, cluster.Config()) }()
		go func() { stopped <- hub.Run(ctx) }()
		t.Cleanup(func() { require.NoError(t, errors.Join(<-stopped, <-stopped)) })
		types, err := newScheme()
		require.NoError(t, err)
		c, err := client.New(cluster.Config(), client.Options{Scheme: types})
		require.NoError(t, err)

		team := &Team{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "payments"}, Spec: TeamSpec{CPUs: 8, HostType: "small"}}
		require.NoError(t, c.Create(ctx, team))
		settle()
		pool := &karpenterv1beta1.OpenshiftNodePool{}
		require.NoError(t, c.Get(ctx, client.ObjectKey{Name: poolName(team)}, pool))
		require.Equal(t, "8", pool.Spec.Limits.Cpu().String())

		// The hub has allocated a host, which the operator's later applies must leave alone.
		host := &osacv1alpha1.BareMetalInstance{}
		require.NoError(t, c.Get(ctx, client.ObjectKey{Namespace: "default", Name: "payments-database"}, host))
		require.True(t, baremetal.IsReady(host))
		require.Equal(t, 1, hub.Host(host.UID).Provisions)

		require.NoError(t, c.Delete(ctx, team))
		settle()
		for _, object := range []client.Object{team, pool, host} {
			require.True(t, apierrors.IsNotFound(c.Get(ctx, client.ObjectKeyFromObject(object), object)), "%T is left", object)
		}
	})
}
