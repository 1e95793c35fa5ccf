package simulate_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
)

func TestHubProvisionsOnAFakeClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := fakecluster.Start(t, fakecluster.Options{Objects: []runtime.Object{fixture.Instance("i")}})
		hub := testenv.Must(simulate.NewHub(cluster.Config(), simulate.HubOptions{}))(t)
		testenv.Background(t, hub.Run)
		time.Sleep(10 * time.Second)

		instances := versioned.NewForConfigOrDie(cluster.Config()).OsacV1alpha1().BareMetalInstances("default")
		instance := testenv.Must(instances.Get(t.Context(), "i", metav1.GetOptions{}))(t)
		require.Equal(t, osacv1alpha1.PhaseReady, instance.Status.Phase)
		require.Equal(t, 1, hub.Host(instance.UID).Provisions)
	})
}

func TestAHubWithSelectorsFailsOnAnInstanceThatItsSchemaWouldRefuse(t *testing.T) {
	cluster := fakecluster.Start(t, fakecluster.Options{Objects: []runtime.Object{fixture.Instance("i")}})
	hub := testenv.Must(simulate.NewHub(cluster.Config(), simulate.HubOptions{Revision: simulate.WithSelectors}))(t)
	require.ErrorContains(t, hub.Run(testenv.Context(t)), `"i", which has no spec.selector`)
}
