package fulfilment

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/fleet/orders"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
)

func testRestoredHub(f fleet) {
	const running = fulfillmentv1alpha1.StateRunning
	stop := f.start(&testenv.Writes{})
	f.setUserData("data", secret)
	f.place("a", valid+"userDataSecret: data")
	f.await("a", running, "")
	backup := f.instance("a")
	f.patch("a", `{"templateParameters":{"disk":"raid1"},"provisionTrigger":1}`)
	testenv.Eventually(f, func() error { return testenv.Want(f.machine("a").Provisions, 2) })
	f.await("a", running, "")
	testenv.Eventually(f, func() error {
		return testenv.Want(strings.Contains(f.order("a").Annotations[annotationBinding], `"provisionTrigger":1`), true)
	})
	stop()

	// The hub goes back to before the trigger was used. Its stand-in provisions for that, which a restored one would not.
	goBack := fmt.Sprintf(`{"metadata":{"annotations":{%q:null}},"spec":{"templateParameters":%q}}`, orders.AnnotationProvisioned, backup.Spec.TemplateParameters)
	testenv.Must(f.client("east").Patch(f.ctx, backup.Name, types.MergePatchType, []byte(goBack), metav1.PatchOptions{}))(f)
	// A backup holds the status that goes with its spec, so the restore is not done until the stand-in has written that.
	testenv.Eventually(f, func() error {
		return testenv.Want(f.instance("a").Status.DesiredConfigVersion, backup.Status.DesiredConfigVersion)
	})
	stop = f.start(&testenv.Writes{})
	f.await("a", running, "as after a restore of the hub")
	require.Equal(f, backup.Spec.TemplateParameters, f.instance("a").Spec.TemplateParameters)
	f.patch("a", `{"provisionTrigger":2}`)
	testenv.Eventually(f, func() error { return testenv.Want(f.order("a").Status.Message, "") })
	f.await("a", running, "")

	// A held edit of the user data outlasts the loss of the hub's Secret.
	f.setUserData("data", secret+" changed")
	f.await("a", running, "to 3")
	stop()
	hubSecrets := kubernetes.NewForConfigOrDie(f.hubs["east"].Config).CoreV1().Secrets("hosts")
	require.NoError(f, hubSecrets.Delete(f.ctx, f.secrets("east")[0].Name, metav1.DeleteOptions{}))
	f.start(&testenv.Writes{})
	f.patch("a", `{"runStrategy":"Halted"}`)
	f.await("a", fulfillmentv1alpha1.StateStopped, "to 3")
	require.Empty(f, f.secrets("east"))
	f.cleanUp()
}

func testHubFromBeforeARestart(f fleet) {
	const running = fulfillmentv1alpha1.StateRunning
	hasTrigger := func(trigger int64) func() error {
		return func() error { return testenv.Want(f.instance("a").Status.RestartTrigger, trigger) }
	}
	stop := f.start(&testenv.Writes{})
	f.place("a", valid)
	f.await("a", running, "")
	f.patch("a", `{"restartTrigger":1}`)
	testenv.Eventually(f, func() error { return testenv.Want(f.order("a").Status.Binding.RestartTrigger, 1) })
	stop()

	// The stand-in restarts the host as its trigger goes back, which a restored hub would not.
	testenv.Must(f.client("east").Patch(f.ctx, f.instance("a").Name, types.MergePatchType, []byte(`{"spec":{"restartTrigger":0}}`), metav1.PatchOptions{}))(f)
	testenv.Eventually(f, hasTrigger(0))
	reboots := f.machine("a").Reboots
	f.start(&testenv.Writes{})
	f.patch("a", `{"provisionTrigger":1}`) // This changes nothing, and shows when the controller has seen the order.
	testenv.Eventually(f, func() error { return testenv.Want(f.order("a").Status.Binding.ProvisionTrigger, 1) })
	require.Zero(f, f.instance("a").Spec.RestartTrigger)

	f.patch("a", `{"restartTrigger":2}`)
	testenv.Eventually(f, hasTrigger(2))
	require.Equal(f, reboots+1, f.machine("a").Reboots)
	f.cleanUp()
}

func testMadeUpBinding(f fleet) {
	stop := f.start(&testenv.Writes{})
	f.place("victim", valid)
	f.await("victim", fulfillmentv1alpha1.StateRunning, "")
	victim, before := f.order("victim"), f.instance("victim")
	stop()
	f.lose("victim")
	f.start(&testenv.Writes{})

	for cause, change := range map[string]func(*savedBinding){
		"it has no instance": func(b *savedBinding) { b.ID, b.Placement.TemplateID = "made-up", "past.the.catalog" },
		"of another order":   func(*savedBinding) {},
	} {
		forged := &order{Order: &fulfillmentv1alpha1.Order{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "forged"}, Spec: victim.Spec}}
		binding := victim.bound
		binding.Order = forged.digest()
		change(&binding)
		forged.Annotations = map[string]string{annotationBinding: string(testenv.Must(json.Marshal(binding))(f))}
		f.restore(forged, "forged")
		f.await("forged", fulfillmentv1alpha1.StateBlocked, cause)
		require.Zero(f, f.order("forged").Status.Placement)
		f.delete("forged")
		f.awaitGone("forged")
	}
	require.Len(f, f.instances("east"), 1)

	f.restore(victim, "victim")
	f.await("victim", fulfillmentv1alpha1.StateRunning, "")
	require.Equal(f, before.Spec, f.instance("victim").Spec)
	f.cleanUp()
}

func testRestoredOrderOfAnotherTenant(f fleet) {
	stop := f.start(&testenv.Writes{})
	f.place("a", valid)
	f.await("a", fulfillmentv1alpha1.StateRunning, "")
	f.patch("a", `{"tenant":"red"}`)
	f.await("a", fulfillmentv1alpha1.StateRunning, "the data of the tenant")
	backup := f.order("a")
	stop()
	f.lose("a")
	f.restore(backup, "a")

	f.start(&testenv.Writes{})
	f.await("a", fulfillmentv1alpha1.StateBlocked, `the tenant "blue"`)
	f.delete("a")
	f.await("a", fulfillmentv1alpha1.StateBlocked, "put that tenant back")
	require.Len(f, f.instances("east"), 1)
	f.patch("a", `{"tenant":"blue"}`)
	f.awaitGone("a")
	f.cleanUp() // It also checks that the instance has gone with the order.
}

func testRestoredOrderOfAnotherTemplate(f fleet) {
	stop := f.start(&testenv.Writes{})
	f.place("a", valid)
	f.await("a", fulfillmentv1alpha1.StateRunning, "")
	backup := f.order("a")
	stop()
	f.lose("a")
	f.restore(backup, "a")
	restored := f.order("a").Order
	restored.Status.Placement = backup.Status.Placement
	restored.Status.Placement.TemplateID = "former"
	testenv.Must(f.orders.UpdateStatus(f.ctx, restored, metav1.UpdateOptions{}))(f)
	f.delete("a")

	f.start(&testenv.Writes{})
	f.awaitGone("a")
	require.Empty(f, f.instances("east"))
	f.cleanUp()
}

func testTakeOverAfterEdits(f fleet) {
	item := func(template, rack string) string {
		hostType := "hostType: fc430, "
		if f.schema.Revision == simulate.WithSelectors {
			hostType = ""
		}
		return fmt.Sprintf("{templateID: %s, %sselector: {hostSelector: {rack: %s}}}", template, hostType, rack)
	}
	f.setCatalog(item("rhel", "a"))
	stop := f.start(&testenv.Writes{})
	f.place("a", valid)
	f.await("a", fulfillmentv1alpha1.StateRunning, "")
	placed := f.order("a").Status.Placement
	stop()
	f.lose("a")
	f.apply(strings.Replace(f.records["east"], `hub: "true"`, `hub: "false"`, 1))
	f.setCatalog(item("rhel10", "b"))
	f.place("a", valid)

	f.start(&testenv.Writes{})
	f.await("a", fulfillmentv1alpha1.StateBlocked, "To take it over")
	_, binding, _ := strings.Cut(f.order("a").Status.Message, "='")
	patch := fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}},"spec":{"runStrategy":"Halted"}}`, annotationBinding, strings.TrimSuffix(binding, "'"))
	testenv.Must(f.orders.Patch(f.ctx, "a", types.MergePatchType, []byte(patch), metav1.PatchOptions{}))(f)
	f.await("a", fulfillmentv1alpha1.StateStopped, "")
	require.Equal(f, placed, f.order("a").Status.Placement)
	require.Equal(f, 1, f.machine("a").Provisions)
	f.cleanUp()
}
