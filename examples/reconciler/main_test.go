package main

import (
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/clientset/versioned/fake"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/shake"
	"github.com/ironpool-dev/ironpool/pkg/strictfake"
)

// general is a pool of a team.
func general(team string) *karpenterv1beta1.OpenshiftNodePool {
	pool := &karpenterv1beta1.OpenshiftNodePool{ObjectMeta: metav1.ObjectMeta{Name: "general", Annotations: map[string]string{teamKey: team}}}
	pool.Spec.Template.Spec.NodeClassRef = karpenterv1beta1.NodeClassReference{
		Group: "karpenter.k8s.aws",
		Kind:  "EC2NodeClass",
		Name:  "default",
	}
	return pool
}

// start returns a controller whose cache is filled.
func start(t *testing.T, client versioned.Interface) *controller {
	t.Helper()
	c, err := newController(t.Context(), client)
	require.NoError(t, err)
	return c
}

// In a synctest bubble, Wait returns once the controller has nothing left to do. So the test never sleeps or polls.
func TestLabelFollowsTheAnnotationOnTheGeneratedFake(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := fake.NewClientset(general("payments"))
		c := start(t, client)
		go c.work(t.Context())
		synctest.Wait()
		pool, err := c.pools.Get("general")
		require.NoError(t, err)
		require.Equal(t, "payments", pool.Labels[teamKey])

		pool = pool.DeepCopy()
		pool.Annotations = nil
		_, err = client.KarpenterV1beta1().OpenshiftNodePools().Update(t.Context(), pool, metav1.UpdateOptions{})
		require.NoError(t, err)
		synctest.Wait()
		pool, err = c.pools.Get("general")
		require.NoError(t, err)
		require.Empty(t, pool.Labels)
	})
}

// An annotation may have a space and a label may not. The generated fake checks nothing, so it hides that mistake.
func TestOnlyTheStrictFakeRefusesABadLabel(t *testing.T) {
	require.NoError(t, start(t, fake.NewClientset(general("Data Platform"))).sync(t.Context(), "general"))

	err := start(t, strictfake.NewClientset(general("Data Platform"))).sync(t.Context(), "general")
	require.True(t, apierrors.IsInvalid(err), "%v", err)
	require.ErrorContains(t, err, "metadata.labels")
}

// shake runs these steps again under each crash, refused write, lost reply and stale cache.
func TestNoDisturbanceChangesTheOutcome(t *testing.T) {
	move := func(team string) shake.Step {
		return shake.Patch(general(""), fmt.Sprintf("metadata: {annotations: {%s: %s}}", teamKey, team))
	}
	shake.Test(t, shake.Scenario{
		Cluster:    fakecluster.Options{Objects: []runtime.Object{general("payments")}},
		Controller: run,
		Steps:      []shake.Step{move("search"), move("null")},
	})
}
