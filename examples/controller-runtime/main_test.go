package main

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

// The test runs in a synctest bubble, where this minute passes as soon as the operator is idle.
func settle() { time.Sleep(time.Minute) }

func TestTeamGetsAPoolAndAHostUntilItIsDeleted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := t.Context()
		cluster := fakecluster.Start(t, fakecluster.Options{CRDPaths: []string{"crd.yaml"}, GarbageCollection: true})
		stopped := make(chan error)
		go func() { stopped <- run(ctx, cluster.Config()) }()
		t.Cleanup(func() { require.NoError(t, <-stopped) })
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

		// The hub allocates a host, which the operator's next apply must leave alone.
		host, hostKey := &osacv1alpha1.BareMetalInstance{}, client.ObjectKey{Namespace: "default", Name: "payments-database"}
		require.NoError(t, c.Get(ctx, hostKey, host))
		host.Spec.ExternalHostID = "host-1"
		require.NoError(t, c.Update(ctx, host))
		settle()
		require.NoError(t, c.Get(ctx, hostKey, host))
		require.Equal(t, "host-1", host.Spec.ExternalHostID)

		require.NoError(t, c.Delete(ctx, team))
		settle()
		for _, object := range []client.Object{team, pool, host} {
			require.True(t, apierrors.IsNotFound(c.Get(ctx, client.ObjectKeyFromObject(object), object)), "%T is left", object)
		}
	})
}
