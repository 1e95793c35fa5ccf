package fulfilment

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/fleet/orders"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
)

// restore creates an order as a backup has it: with its metadata and spec, a new UID and no status.
func (f fleet) restore(backup *order, orderName string) {
	restored := &fulfillmentv1alpha1.Order{Spec: backup.Spec}
	restored.Name, restored.Annotations, restored.Finalizers = orderName, backup.Annotations, backup.Finalizers
	testenv.Must(f.orders.Create(f.ctx, restored, metav1.CreateOptions{}))(f)
}

// lose removes an order as the loss of the front cluster would. The controller must be stopped.
func (f fleet) lose(orderName string) {
	testenv.Must(f.orders.Patch(f.ctx, orderName, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{}))(f)
	f.delete(orderName)
}

func (f fleet) hostCount() int { return len(f.instances("east")) + len(f.instances("west")) }

func testRestore(f fleet) {
	stop := f.start(&testenv.Writes{})
	f.setUserData("data", secret)
	f.place("first", valid)
	f.await("first", fulfillmentv1alpha1.StateRunning, "")
	f.place("a", valid+"userDataSecret: data")
	f.await("a", fulfillmentv1alpha1.StateRunning, "")
	f.delete("first") // so that a new placement would choose the other hub
	f.awaitGone("first")
	backup, before := f.order("a"), f.instance("a")
	stop()

	f.lose("a")
	f.restore(backup, "a")
	f.setCatalog("{templateID: other, " + f.host() + "}")
	f.start(&testenv.Writes{})
	f.await("a", fulfillmentv1alpha1.StateRunning, "")
	for _, wipe := range [][]string{{`{"status":null}`, "status"}, {`{"metadata":{"annotations":null}}`}} {
		testenv.Must(f.orders.Patch(f.ctx, "a", types.MergePatchType, []byte(wipe[0]), metav1.PatchOptions{}, wipe[1:]...))(f)
		f.await("a", fulfillmentv1alpha1.StateRunning, "")
		testenv.Eventually(f, func() error { return testenv.Want(f.order("a").Annotations, backup.Annotations) })
	}
	require.Equal(f, 1, f.hostCount())

	f.restore(backup, "copy")
	f.await("copy", fulfillmentv1alpha1.StateRunning, "")
	require.Equal(f, 2, f.hostCount())
	f.delete("copy")
	f.awaitGone("copy")

	// One whose annotation has been made to fit cannot have the host either.
	forged := order{Order: &fulfillmentv1alpha1.Order{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "forged"}}}
	backup.Annotations[annotationBinding] = strings.Replace(backup.Annotations[annotationBinding], backup.digest(), forged.digest(), 1)
	backup.Spec.RunStrategy = osacv1alpha1.RunStrategyHalted
	f.restore(backup, "forged")
	f.await("forged", fulfillmentv1alpha1.StateBlocked, `"a" has the same host`)
	f.delete("forged")
	f.awaitGone("forged")
	f.await("a", fulfillmentv1alpha1.StateRunning, "")
	require.Equal(f, before, f.instance("a"))
	f.cleanUp()
}

func testHeldEdits(f fleet) {
	f.start(&testenv.Writes{})
	f.setUserData("data", secret)
	f.place("a", valid+"userDataSecret: data")
	f.await("a", fulfillmentv1alpha1.StateRunning, "")
	for i, edit := range []func(){
		func() { f.patch("a", fmt.Sprintf(`{"sshPublicKey":%q}`, fixture.SSHKey)) },
		func() { f.patch("a", `{"templateParameters":{"disk":"raid1"}}`) },
		func() { f.setUserData("data", secret+" changed") },
		func() { f.patch("a", `{"userDataSecret":null}`) },
	} {
		before, secrets := f.machine("a"), f.secrets("east")
		edit()
		held := fmt.Sprintf("set spec.provisionTrigger to %d", i+1)
		f.await("a", fulfillmentv1alpha1.StateRunning, held)
		f.patch("a", `{"runStrategy":"Halted"}`)
		f.await("a", fulfillmentv1alpha1.StateStopped, held)
		f.patch("a", `{"runStrategy":"Always"}`)
		f.await("a", fulfillmentv1alpha1.StateRunning, held)
		require.Equal(f, before, f.machine("a"))
		require.Equal(f, secrets, f.secrets("east"))

		f.patch("a", fmt.Sprintf(`{"provisionTrigger":%d}`, i+1))
		testenv.Eventually(f, func() error { return testenv.Want(f.order("a").Status.Message, "") })
		f.await("a", fulfillmentv1alpha1.StateRunning, "")
		require.Equal(f, before.Provisions+1, f.machine("a").Provisions)
		require.Equal(f, f.instance("a").Spec.TemplateParameters, f.machine("a").Parameters, "Running means that it is done")
		if i == 2 {
			require.Len(f, f.secrets("east"), 1)
			require.Equal(f, secret+" changed", string(f.secrets("east")[0].Data[orders.UserDataKey]))
			require.Contains(f, f.machine("a").Parameters, `"`+f.secrets("east")[0].Name+`"`)
		}
	}
	require.Empty(f, f.secrets("east"))

	// A lower trigger, as from a backup, is no consent. Nor does an invalid edit stop the power.
	f.patch("a", `{"provisionTrigger":1,"templateParameters":null}`)
	f.await("a", fulfillmentv1alpha1.StateRunning, "to 5")
	f.patch("a", `{"sshPublicKey":"nonsense","runStrategy":"Halted"}`)
	f.await("a", fulfillmentv1alpha1.StateInvalid, "does not parse")
	testenv.Eventually(f, func() error { return testenv.Want(f.machine("a").On, false) })
	require.Equal(f, 5, f.machine("a").Provisions)
	f.cleanUp()
}

func testOpenStack(f fleet) {
	f.setCatalog("{templateID: rhel, backend: openstack, " + f.host() + "}")
	f.start(&testenv.Writes{})
	f.setUserData("data", secret)
	f.place("a", valid+fmt.Sprintf("userDataSecret: data, sshPublicKey: %q", fixture.SSHKey))
	f.await("a", fulfillmentv1alpha1.StateRunning, "")
	require.JSONEq(f,
		fmt.Sprintf(`{"sshKeys":[%q],"userDataSecret":%q}`, fixture.SSHKey, f.secrets("east")[0].Name),
		f.machine("a").Parameters,
	)
	require.Equal(f, map[string][]byte{"user-data": []byte(secret)}, f.secrets("east")[0].Data)
	f.cleanUp()
}

func testFailedTemplate(f fleet) {
	f.start(&testenv.Writes{})
	f.place("a", valid+"templateParameters: {disk: broken}")
	f.await("a", fulfillmentv1alpha1.StateFailed, "the disk is missing")
	f.patch("a", `{"templateParameters":{"disk":"raid1"},"provisionTrigger":1}`)
	f.await("a", fulfillmentv1alpha1.StateRunning, "")
	f.cleanUp()
}

// eastLeadingWest is the record of east with the kubeconfig of west.
func (f fleet) eastLeadingWest() string {
	return strings.Replace(f.records["west"], "name: west", "name: east", 1)
}

func testAnotherCluster(f fleet) {
	var writes testenv.Writes
	f.start(&writes)
	for _, orderName := range []string{"kept", "deleted"} {
		f.place(orderName, valid)
		f.await(orderName, fulfillmentv1alpha1.StateRunning, "")
	}
	before := len(writes.Seen())
	f.apply(f.eastLeadingWest())
	f.await("kept", fulfillmentv1alpha1.StateBlocked, "another cluster")
	f.delete("deleted")
	f.place("new", valid)
	f.await("new", fulfillmentv1alpha1.StatePending, "not known to lead to the cluster")
	f.await("deleted", fulfillmentv1alpha1.StateBlocked, "another cluster")
	require.NotContains(f, strings.Join(writes.Seen()[before:], " "), "/hosts/")

	f.apply(f.records["east"])
	f.awaitGone("deleted")
	f.await("kept", fulfillmentv1alpha1.StateRunning, "")
	f.await("new", fulfillmentv1alpha1.StateRunning, "")
	require.Empty(f, f.instances("west"))
	f.delete("new")
	f.awaitGone("new")

	// A hub that has really been built again is said to be so.
	f.apply(f.eastLeadingWest())
	f.await("kept", fulfillmentv1alpha1.StateBlocked, annotationConfirmed)
	message := f.order("kept").Status.Message
	confirm := fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, annotationConfirmed, message[strings.LastIndex(message, " ")+1:])
	testenv.Must(f.kube.CoreV1().Secrets(namespace).Patch(f.ctx, "east", types.MergePatchType, []byte(confirm), metav1.PatchOptions{}))(f)
	f.await("kept", fulfillmentv1alpha1.StateRunning, "")
	require.Len(f, f.instances("west"), 1)
	require.NoError(f, f.client("east").DeleteCollection(f.ctx, metav1.DeleteOptions{}, metav1.ListOptions{}))
	testenv.Eventually(f, func() error { return testenv.Want(len(f.instances("east")), 0) })
	f.cleanUp()
}

func testRecordOutlastsItsOrders(f fleet) {
	stop := f.start(&testenv.Writes{})
	f.place("a", valid)
	f.await("a", fulfillmentv1alpha1.StateRunning, "")
	stop()
	require.NoError(f, f.kube.CoreV1().Secrets(namespace).Delete(f.ctx, "east", metav1.DeleteOptions{}))
	f.start(&testenv.Writes{})
	f.place("late", valid)
	f.await("late", fulfillmentv1alpha1.StatePending, "no hub can take")
	f.cleanUp()
	testenv.Eventually(f, func() error {
		return testenv.Gone(f.kube.CoreV1().Secrets(namespace).Get(f.ctx, "east", metav1.GetOptions{}))
	})
}

func testAnOrderFromGitTakesNoSecondHost(f fleet) {
	stop := f.start(&testenv.Writes{})
	before := map[string]osacv1alpha1.BareMetalInstance{}
	for _, orderName := range []string{"taken", "dropped"} {
		f.place(orderName, valid)
		f.await(orderName, fulfillmentv1alpha1.StateRunning, "")
		before[orderName] = f.instance(orderName)
	}
	stop()
	for orderName := range before {
		f.lose(orderName)
		f.place(orderName, valid+"provisionTrigger: 3, templateParameters: {edited: true}")
	}
	f.start(&testenv.Writes{})
	for orderName, instance := range before {
		f.await(orderName, fulfillmentv1alpha1.StateBlocked, instance.Name)
	}
	require.Equal(f, 2, f.hostCount())

	binding := regexp.MustCompile(annotationBinding + `='(.*)'`).FindStringSubmatch(f.order("taken").Status.Message)[1]
	takeOver := fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, annotationBinding, binding)
	testenv.Must(f.orders.Patch(f.ctx, "taken", types.MergePatchType, []byte(takeOver), metav1.PatchOptions{}))(f)
	f.await("taken", fulfillmentv1alpha1.StateRunning, "an edit is held")
	require.Equal(f, before["taken"].UID, f.instance("taken").UID)
	require.Equal(f, 1, f.machine("taken").Provisions)

	require.NoError(f, f.client("west").Delete(f.ctx, before["dropped"].Name, metav1.DeleteOptions{}))
	f.await("dropped", fulfillmentv1alpha1.StateRunning, "")
	f.delete("dropped")
	f.awaitGone("dropped")
	f.place("dropped", valid)
	f.await("dropped", fulfillmentv1alpha1.StateRunning, "")
	f.cleanUp()
}

func testTenantAndTrigger(f fleet) {
	const running = fulfillmentv1alpha1.StateRunning
	trigger := 5
	if f.schema.Revision == simulate.WithoutRestarts {
		trigger = 0 // That hub cannot restart a host.
	}
	f.start(&testenv.Writes{})
	f.place("a", valid+fmt.Sprint("restartTrigger: ", trigger))
	f.await("a", running, "")
	require.Equal(f, "Ready=True(Running) Held=False(NothingHeld)", f.conditions("a"))

	f.patch("a", fmt.Sprintf(`{"tenant":"red","restartTrigger":%d,"provisionTrigger":1,"templateParameters":{"a":1}}`, max(0, trigger-1)))
	f.await("a", running, `the data of the tenant "blue"`)
	require.Equal(f, "Ready=False(TenantChanged) Held=True(TenantChanged)", f.conditions("a"))
	require.Equal(f, "blue", f.instance("a").Annotations[osacv1alpha1.AnnotationTenant])
	f.patch("a", `{"tenant":"blue"}`)
	f.await("a", running, "set spec.provisionTrigger to 2") // The trigger was raised for the other tenant's edit.
	f.patch("a", `{"templateParameters":null}`)
	testenv.Eventually(f, func() error { return testenv.Want(f.conditions("a"), "Ready=True(Running) Held=False(NothingHeld)") })
	require.Equal(f, simulate.Host{On: true, Provisions: 1}, f.machine("a"))
	f.cleanUp()
}

func testUndecodableInstance(f fleet) {
	stop := f.start(&testenv.Writes{})
	for _, orderName := range []string{"bad", "good"} {
		f.place(orderName, valid)
		f.await(orderName, fulfillmentv1alpha1.StateRunning, "")
	}
	stop()
	bad := f.instance("bad").Name
	raw := dynamic.NewForConfigOrDie(f.hubs["east"].Config).
		Resource(osacv1alpha1.SchemeGroupVersion.WithResource("baremetalinstances")).
		Namespace("hosts")
	const spoil = `[{"op":"replace","path":"/status/conditions/0/lastTransitionTime","value":"soon"}]`
	require.NoError(f, f.hubs["east"].AcceptAnyTime(f.ctx, "baremetalinstances.osac.openshift.io"))
	testenv.Eventually(f, func() error {
		_, err := raw.Patch(f.ctx, bad, types.JSONPatchType, []byte(spoil), metav1.PatchOptions{}, "status")
		return err
	})

	f.start(&testenv.Writes{})
	f.await("bad", fulfillmentv1alpha1.StateBlocked, bad)
	f.patch("good", `{"runStrategy":"Halted"}`)
	f.place("new", valid)
	f.await("good", fulfillmentv1alpha1.StateStopped, "")
	f.await("new", fulfillmentv1alpha1.StateRunning, "")

	f.delete("bad")
	f.await("bad", fulfillmentv1alpha1.StateDeleting, "")
	// The hub's operator cannot decode it either, so someone has to let it go.
	testenv.Must(raw.Patch(f.ctx, bad, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{}))(f)
	f.cleanUp()
}

// Four workers that each wait out a timeout would take five minutes over these orders.
// The test counts the timeouts, so that it does not depend on the clock.
func testStalledHub(f fleet) {
	var stalled atomic.Bool
	var timeouts atomic.Int64
	recovered := make(chan struct{})
	f.startWith(&testenv.Writes{}, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if !stalled.Load() {
			return next.RoundTrip(request)
		}
		select {
		case <-request.Context().Done():
			timeouts.Add(1)
			return nil, request.Context().Err()
		case <-recovered: // a watch has no deadline, and would otherwise outlast the stall
			return next.RoundTrip(request)
		}
	})
	allAre := func(state fulfillmentv1alpha1.OrderState) func() error {
		return func() error {
			count := 0
			for _, content := range testenv.Must(f.orders.List(f.ctx, metav1.ListOptions{}))(f).Items {
				if content.Status.State == state {
					count++
				}
			}
			return testenv.Want(count, 60)
		}
	}
	for i := range 60 {
		f.place(fmt.Sprint("order-", i), valid)
	}
	testenv.Eventually(f, allAre(fulfillmentv1alpha1.StateRunning))
	stalled.Store(true)
	since := time.Now()
	testenv.Eventually(f, allAre(fulfillmentv1alpha1.StateBlocked))
	f.Logf("60 orders said Blocked after %s", time.Since(since).Round(time.Second))
	require.Less(f, timeouts.Load(), int64(20), "they did not each wait for a timeout of their own")
	stalled.Store(false)
	close(recovered)
	testenv.Eventually(f, allAre(fulfillmentv1alpha1.StateRunning))
	f.cleanUp()
}

func TestAnOrderGoesToAHubWhoseSchemaTakesIt(t *testing.T) {
	t.Parallel()
	testplane.SelectorHub.CRD(t) // skips early
	newFleet(t, testplane.Start, testplane.HostTypeHub, testplane.SelectorHub).run("mixed", func(f fleet) {
		f.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: catalog, namespace: ironpool}, data: {
			typed: "{templateID: rhel, hostType: fc430}", selected: "{templateID: rhel, selector: {hostSelector: {size: small}}}"}}`)
		f.start(&testenv.Writes{})
		for i, c := range [][2]string{{"selected", "west"}, {"selected", "west"}, {"typed", "east"}, {"typed", "east"}, {"typed", "east"}, {"typed", "east"}} {
			orderName := fmt.Sprint("order-", i)
			f.place(orderName, "tenant: blue, catalogItem: "+c[0])
			f.await(orderName, fulfillmentv1alpha1.StateRunning, "")
			require.Equal(f, c[1], f.order(orderName).hub())
		}
		f.apply(strings.Replace(f.records["east"], `hub: "true"`, `hub: "false"`, 1))
		testenv.Eventually(f, func() error {
			orderName := fmt.Sprint("late-", time.Now().UnixNano())
			f.place(orderName, "tenant: blue, catalogItem: typed")
			testenv.Eventually(f, func() error { return testenv.Want(f.order(orderName).Status.State != "", true) })
			return f.is(orderName, fulfillmentv1alpha1.StatePending, "give the catalog item a selector")
		})
		f.cleanUp()
	}, "east", "west")
}
