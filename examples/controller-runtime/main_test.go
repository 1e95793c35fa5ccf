package main

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/fakemanager"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/shake"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
)

const account = "system:serviceaccount:default:team-operator"

// asDeployed is a cluster that calls the operator's webhook, and holds it to its role.
func asDeployed() fakecluster.Options {
	return fakecluster.Options{
		CRDPaths:          []string{"crd.yaml"},
		ObjectPaths:       []string{"deploy.yaml"},
		GarbageCollection: true,
	}
}

// run is the operator with its webhook, on a manager that opens no socket.
var run = fakemanager.Controller(ctrl.Options{Scheme: newScheme()}, func(manager ctrl.Manager) error {
	addWebhook(manager)
	return setUp(manager)
})

func payments() *Team {
	return &Team{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "payments"}, Spec: TeamSpec{CPUs: 8, HostType: "small"}}
}

// The test runs in a synctest bubble, where this minute passes as soon as the operator is idle.
func settle() { time.Sleep(time.Minute) }

func TestTeamGetsAPoolAndAHostUntilItIsDeleted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := t.Context()
		cluster := fakecluster.Start(t, asDeployed())
		cluster.LogOnFailure(t)
		hub, err := simulate.NewHub(cluster.Config(), simulate.HubOptions{Step: time.Second})
		require.NoError(t, err)
		stopped := make(chan error)
		go func() { stopped <- run(ctx, cluster.ConfigFor(account)) }()
		go func() { stopped <- hub.Run(ctx) }()
		t.Cleanup(func() { require.NoError(t, errors.Join(<-stopped, <-stopped)) })
		c, err := client.New(cluster.Config(), client.Options{Scheme: newScheme()})
		require.NoError(t, err)

		settle()
		team := payments()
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

		protect := func(value string) client.Patch {
			return client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"annotations":{"example.com/protected":"`+value+`"}}}`))
		}
		require.NoError(t, c.Patch(ctx, team, protect("true")))
		require.ErrorContains(t, c.Delete(ctx, team), "this Team is protected")
		require.NoError(t, c.Patch(ctx, team, protect("false")))

		require.NoError(t, c.Delete(ctx, team))
		settle()
		for _, object := range []client.Object{team, pool, host} {
			require.True(t, apierrors.IsNotFound(c.Get(ctx, client.ObjectKeyFromObject(object), object)), "%T is left", object)
		}
		require.Empty(t, cluster.DeniedRights())
		require.Empty(t, cluster.UnusedRights())
	})
}

// shake runs these steps again under each crash, refused write, lost reply and stale cache.
func TestNoDisturbanceChangesTheOutcome(t *testing.T) {
	steps := []shake.Step{shake.Create(payments()), shake.Patch(payments(), "spec: {cpus: 16}"), shake.Delete(payments())}
	hub := func(ctx context.Context, config *rest.Config) error {
		hub, err := simulate.NewHub(config, simulate.HubOptions{})
		if err != nil {
			return err
		}
		return hub.Run(ctx)
	}
	shake.Test(t, shake.Scenario{Cluster: asDeployed(), Controller: run, User: account, Beside: []shake.Step{hub}, Steps: steps})
}
