package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
)

func TestOrderWithNoHubIsPending(t *testing.T) {
	cluster := fakecluster.Start(t, fakecluster.Options{ObjectPaths: []string{"sample.yaml"}})
	parsed, kubeconfig, err := parse([]string{"--kubeconfig", cluster.Serve(t), "--namespace", "ironpool"})
	require.NoError(t, err)
	stopped := make(chan error)
	go func() { stopped <- run(t.Context(), kubeconfig, parsed) }()
	t.Cleanup(func() { require.NoError(t, <-stopped) })

	orders := versioned.NewForConfigOrDie(cluster.Config()).FulfillmentV1alpha1().Orders("ironpool")
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		order, err := orders.Get(t.Context(), "database", metav1.GetOptions{})
		require.NoError(c, err)
		require.EqualValues(c, "Pending", order.Status.State)
	}, time.Minute, 10*time.Millisecond)
}
