//go:build realserver

package fulfilment

import (
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/fleet/controller"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
)

// These share one real fleet. A dead hub does not come back, so that is last.
func TestOnRealServers(t *testing.T) {
	t.Parallel()
	f := newFleet(t, testplane.StartReal, testplane.OurHub, testplane.OurHub)
	f.run("life of an order", testLife, "east", "west")
	f.run("upgrade", upgradeFrom(testplane.LatestRelease), "east")
	f.run("a dead hub", testDeadHub, "east", "west")
}

func TestADeadHubOfEachSchema(t *testing.T) {
	if !testplane.AllReal() {
		t.Skip("make test-real runs this")
	}
	t.Parallel()
	testplane.EachHubSchema(t, func(t *testing.T, schema testplane.HubSchema) {
		newFleet(t, testplane.StartReal, schema, schema).run("a dead hub", testDeadHub, "east", "west")
	})
}

func TestOrdersOfOlderControllersKeepTheirInstances(t *testing.T) {
	t.Parallel()
	testplane.EachOlderRelease(t, func(t *testing.T, release testplane.Release) {
		newFleet(t, testplane.StartReal, testplane.OurHub, testplane.OurHub).run("upgrade", upgradeFrom(release), "east")
	})
}

func testDeadHub(f fleet) {
	f.start(&testenv.Writes{})
	for _, orderName := range []string{"east-1", "west-1", "east-2"} {
		f.place(orderName, valid)
		f.await(orderName, fulfillmentv1alpha1.StateRunning, "")
	}
	require.NoError(f, f.hubs["east"].StopAPIServer())
	for _, orderName := range []string{"west-2", "west-3", "west-4"} { // though east has fewer
		f.place(orderName, valid)
		f.await(orderName, fulfillmentv1alpha1.StateRunning, "")
	}
	f.delete("east-1")
	f.await("east-1", fulfillmentv1alpha1.StateBlocked, `hub "east"`)
	f.patch("west-1", `{"runStrategy":"Halted"}`)
	f.await("west-1", fulfillmentv1alpha1.StateStopped, "")
	f.await("east-2", fulfillmentv1alpha1.StateBlocked, `hub "east"`) // nothing has woken it

	require.NoError(f, f.hubs["east"].StartAPIServer(f.ctx))
	f.awaitGone("east-1")
	f.await("east-2", fulfillmentv1alpha1.StateRunning, "")
	require.Len(f, f.instances("east"), 1)

	require.NoError(f, f.hubs["east"].StopAPIServer())
	f.delete("east-2")
	f.await("east-2", fulfillmentv1alpha1.StateBlocked, `hub "east"`)
	require.NoError(f, f.kube.CoreV1().Secrets(namespace).Delete(f.ctx, "east", metav1.DeleteOptions{}))
	decommission := fmt.Sprintf(`{"metadata":{"annotations":{%q:"true"}}}`, annotationDecommissioned)
	testenv.Must(f.kube.CoreV1().Secrets(namespace).Patch(f.ctx, "east", types.MergePatchType, []byte(decommission), metav1.PatchOptions{}))(f)
	f.awaitGone("east-2")
	testenv.Eventually(f, func() error {
		events := testenv.Must(f.kube.CoreV1().Events(namespace).List(f.ctx, metav1.ListOptions{FieldSelector: "reason=HubDecommissioned"}))(f)
		return testenv.Want(len(events.Items) > 0, true)
	})
	delete(f.hubs, "east")
	f.cleanUp()
}

func upgradeFrom(release testplane.Release) func(fleet) {
	return func(f fleet) {
		binary := release.Build(f, "examples/baremetal")
		_, kubeconfig, err := f.front.User("system:serviceaccount:ironpool:ironpool-baremetal")
		require.NoError(f, err)
		released := exec.CommandContext(f.ctx, binary, "--kubeconfig", kubeconfig, "--namespace", namespace)
		require.NoError(f, released.Start())
		f.setUserData("data", secret)
		specs := map[string]string{
			"bare": valid,
			"full": valid + fmt.Sprintf(
				`userDataSecret: data, sshPublicKey: %q, restartTrigger: 2, templateParameters: {z: "<&>", size: 1.50}`,
				fixture.SSHKey,
			),
		}
		for orderName, spec := range specs {
			f.place(orderName, spec)
			f.await(orderName, fulfillmentv1alpha1.StateRunning, "")
			testenv.Eventually(f, func() error {
				instance := f.instance(orderName)
				isDone := instance.Status.Phase == osacv1alpha1.PhaseReady && instance.Status.RestartTrigger == f.order(orderName).Spec.RestartTrigger
				return testenv.Want(isDone, true)
			})
		}
		if release != testplane.FirstRelease { // That one held no edit.
			f.place("held", valid)
			f.await("held", fulfillmentv1alpha1.StateRunning, "")
			f.patch("held", `{"templateParameters":{"disk":"raid1"}}`)
			f.await("held", fulfillmentv1alpha1.StateRunning, "an edit is held")
			testenv.Eventually(f, func() error { return testenv.Want(f.instance("held").Status.Phase, osacv1alpha1.PhaseReady) })
		}
		require.NoError(f, released.Process.Signal(syscall.SIGTERM))
		require.NoError(f, released.Wait())
		instances, secrets := f.instances("east"), f.secrets("east")

		// Even the first thing that the new controller sees may be a wrong record.
		f.apply(f.eastLeadingWest())
		var writes testenv.Writes
		stop := f.start(&writes)
		doubt := "another cluster"
		if release == testplane.FirstRelease {
			doubt = "may lead to another cluster" // Its bindings do not name the cluster.
		}
		f.await("full", fulfillmentv1alpha1.StateBlocked, doubt)
		f.apply(f.records["east"])
		for orderName := range specs {
			f.await(orderName, fulfillmentv1alpha1.StateRunning, "")
			testenv.Eventually(f, func() error {
				return testenv.Want(strings.Contains(f.order(orderName).Annotations[annotationBinding], "cluster"), true)
			})
		}
		stop()
		backup := f.order("full")
		f.lose("full")
		f.restore(backup, "full")
		f.start(&writes)
		f.patch("full", `{"templateParameters":null}`)
		f.await("full", fulfillmentv1alpha1.StateRunning, "an edit is held")
		if release != testplane.FirstRelease {
			testenv.Eventually(f, func() error { return testenv.Want(f.conditions("held"), "Ready=False(EditHeld) Held=True(EditHeld)") })
		}
		// An instance gains its marks for a backup, and nothing else happens to it or to its host.
		for _, before := range instances {
			var after *osacv1alpha1.BareMetalInstance
			testenv.Eventually(f, func() error {
				after = testenv.Must(f.client("east").Get(f.ctx, before.Name, metav1.GetOptions{}))(f)
				return testenv.Want(after.Annotations[controller.AnnotationRestoreStatus], "true")
			})
			require.Equal(f, before.Spec, after.Spec)
			require.Equal(f, before.Status, after.Status)
			require.Subset(f, after.Annotations, before.Annotations)
		}
		require.Equal(f, secrets, f.secrets("east"))
		f.cleanUp()
	}
}
