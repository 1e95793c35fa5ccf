package main

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/ironpool-dev/ironpool/api/crds"
	"github.com/ironpool-dev/ironpool/applyconfiguration"
	karpenterac "github.com/ironpool-dev/ironpool/applyconfiguration/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/clientset/versioned/scheme"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
)

func TestOnControllerRuntimesFake(t *testing.T) {
	pool := fixture.Pool("p")
	c := fake.NewClientBuilder().WithScheme(scheme.Scheme).WithTypeConverters(applyconfiguration.NewTypeConverter(scheme.Scheme)).
		WithReturnManagedFields().Build()
	require.NoError(t, c.Create(t.Context(), pool))
	testenv.Must(labeller{c}.Reconcile(t.Context(), pool))(t)

	require.NoError(t, c.Get(t.Context(), client.ObjectKeyFromObject(pool), pool))
	own := testenv.Must(karpenterac.ExtractOpenshiftNodePool(pool, "labeller"))(t)
	require.Equal(t, map[string]string{label: "default"}, own.Labels)
	require.Equal(t, fixture.Pool("p").Spec, pool.Spec)
}

func TestManagerOnARealServer(t *testing.T) {
	plane := testenv.Plane(t)
	ctx, cancel := context.WithCancel(testenv.Context(t))
	require.NoError(t, crds.Install(ctx, plane.Config))
	done := make(chan error)
	go func() { done <- run(ctx, plane.Config) }()

	pools := versioned.NewForConfigOrDie(plane.Config).KarpenterV1beta1().OpenshiftNodePools()
	testenv.Must(pools.Create(ctx, fixture.Pool("p"), metav1.CreateOptions{}))(t)
	testenv.Eventually(t, func() error {
		return testenv.Want(testenv.Must(pools.Get(ctx, "p", metav1.GetOptions{}))(t).Labels[label], "default")
	})
	cancel()
	require.NoError(t, <-done)
}
