package fulfilment

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
)

func TestFulfilment(t *testing.T) {
	t.Parallel()
	testplane.EachHubSchema(t, func(t *testing.T, schema testplane.HubSchema) {
		f := newFleet(t, testplane.Start, schema, schema)
		f.run("life of an order", testLife, "east", "west")
		f.run("invalid orders", testInvalidOrders, "east", "west")
		f.run("refused hubs", testRefusedHubs)
		f.run("what is on the hub already", testExistingObjects, "east")
		if isWorthTheTime(schema) {
			f.run("killed after every write", testKilled, "east", "west")
		}
		f.run("backup and restore", testRestore, "east", "west")
		f.run("held edits", testHeldEdits, "east")
		f.run("a restored order of another tenant", testRestoredOrderOfAnotherTenant, "east")
		f.run("a restored order of another template", testRestoredOrderOfAnotherTemplate, "east")
		f.run("a take-over on a full hub, after an edit of the catalog", testTakeOverAfterEdits, "east")
		f.run("a restored hub", testRestoredHub, "east")
		if schema.Revision != simulate.WithoutRestarts {
			f.run("a hub from before a restart", testHubFromBeforeARestart, "east")
		}
		f.run("a made-up binding", testMadeUpBinding, "east")
		f.run("OpenStack", testOpenStack, "east")
		f.run("a failed template", testFailedTemplate, "east")
		f.run("a record that leads elsewhere", testAnotherCluster, "east")
		f.run("a record that is deleted with its orders", testRecordOutlastsItsOrders, "east")
		f.run("git comes before the backup", testAnOrderFromGitTakesNoSecondHost, "east", "west")
		f.run("another tenant, and an older trigger", testTenantAndTrigger, "east")
		f.run("an instance that does not decode", testUndecodableInstance, "east")
	})
}

// isWorthTheTime is for the long tests in which a hub's schema plays no part. make test-real runs them on each all the same.
func isWorthTheTime(schema testplane.HubSchema) bool {
	return schema.Name == testplane.OurHub.Name || testplane.AllReal()
}

// This has a fleet of its own, since it mostly waits for the controller's timeouts.
func TestAStalledHub(t *testing.T) {
	t.Parallel()
	testplane.EachHubSchema(t, func(t *testing.T, schema testplane.HubSchema) {
		if !isWorthTheTime(schema) {
			t.Skip("make test-real runs this")
		}
		newFleet(t, testplane.Start, schema, schema).run("60 orders", testStalledHub, "east")
	})
}

func testLife(f fleet) {
	var writes testenv.Writes
	stop := f.start(&writes)
	f.setUserData("data", secret)
	f.place("a", valid+fmt.Sprintf("userDataSecret: data, sshPublicKey: %q, templateParameters: {z: 1, b: [true]}", fixture.SSHKey))
	f.await("a", fulfillmentv1alpha1.StateRunning, "")
	id, instance := f.order("a").id(), f.instances("east")[0]
	require.Equal(f, []string{"bmi-" + id, id, "blue"},
		[]string{instance.Name, instance.Labels[osacv1alpha1.LabelOrderID], instance.Annotations[osacv1alpha1.AnnotationTenant]})
	require.Equal(f,
		fmt.Sprintf(`{"b":[true],"sshPublicKey":%q,"userDataSecret":"%s-user-data","z":1}`, fixture.SSHKey, id),
		instance.Spec.TemplateParameters,
	)
	require.Equal(f, instance.UID, f.secrets("east")[0].OwnerReferences[0].UID)
	onHub := slices.DeleteFunc(writes.Seen(), func(write string) bool { return !strings.Contains(write, "/hosts/") })
	require.Regexp(f, `^POST \S+/secrets PATCH \S+/bmi-\S+ PUT \S+-user-data$`, strings.Join(onHub, " "))

	// A restart and a catalog edit write nothing for it. The next order is the barrier.
	stop()
	var later testenv.Writes
	f.start(&later)
	f.setCatalog("{templateID: other, " + f.host() + "}")
	f.place("b", valid)
	f.await("b", fulfillmentv1alpha1.StateRunning, "")
	require.Len(f, f.instances("west"), 1, "the hub with the fewest orders")
	for _, write := range later.Seen() {
		require.NotContains(f, write, id)
		require.NotContains(f, write, "/orders/a")
	}

	f.patch("a", `{"runStrategy":"Halted"}`)
	f.await("a", fulfillmentv1alpha1.StateStopped, "")
	if f.schema.Revision != simulate.WithoutRestarts { // which cannot restart
		f.patch("a", `{"runStrategy":"Always","restartTrigger":1}`) // the hub would acknowledge the two at once with no reboot
		testenv.Eventually(f, func() error { return testenv.Want(f.machine("a").Reboots, 1) })
		f.await("a", fulfillmentv1alpha1.StateRunning, "")
		instance.Spec.RestartTrigger = 1
		require.Equal(f, instance.Spec, f.instances("east")[0].Spec)
	}
	f.cleanUp()
}

func (f fleet) requireHubsUntouched(writes *testenv.Writes) {
	require.NotContains(f, strings.Join(writes.Seen(), " "), "/hosts/")
}

func testInvalidOrders(f fleet) {
	var writes testenv.Writes
	f.start(&writes)
	f.setUserData("empty", "")
	f.setUserData("large", strings.Repeat(secret, 10000))
	for i, c := range [][2]string{
		{valid + "userDataSecret: late", `Secret "late": not found`},
		{"catalogItem: small", "spec.tenant"},
		{"tenant: blue, catalogItem: huge", `no item "huge"`},
		{"tenant: blue, catalogItem: typeless", "no hostType"},
		{"tenant: blue, catalogItem: hyphenated", "templateID"},
		{"tenant: blue, catalogItem: spaced", "a key with a space"},
		{"tenant: blue, catalogItem: ironic", "write metal3, bcm or openstack"},
		{valid + "sshPublicKey: nonsense", "does not parse"},
		{valid + "userDataSecret: large", "over the limit of 65536"},
		{valid + "userDataSecret: empty", "the user data is empty"},
		{valid + "userDataSecret: east", `no key "userdata"`},
		{valid + "templateParameters: {sshPublicKey: x}", "may not set sshPublicKey"},
		{valid + "templateParameters: {userDataSecret: x}", "may not set userDataSecret"},
	} {
		f.place(fmt.Sprint("invalid-", i), c[0])
		f.await(fmt.Sprint("invalid-", i), fulfillmentv1alpha1.StateInvalid, c[1])
	}
	f.requireHubsUntouched(&writes)
	f.setUserData("late", secret)
	f.await("invalid-0", fulfillmentv1alpha1.StateRunning, "")
	f.cleanUp()
}

func testRefusedHubs(f fleet) {
	var writes testenv.Writes
	kubeconfig := func(user, cluster string) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}],
			users: [{name: u, user: {%s}}], clusters: [{name: c, cluster: {server: %q, %s}}]}`, user, f.hubs["east"].Config.Host, cluster)
	}
	f.apply(controlplane.HubRecord("east", ""))
	f.start(&writes)
	f.place("a", valid)
	missing := f.TempDir() + "/" + secret
	for _, c := range [][2]string{
		{kubeconfig("exec: {apiVersion: client.authentication.k8s.io/v1, command: "+missing+"}", ""), "exec plugin"},
		{kubeconfig("tokenFile: "+missing, ""), "file path for a user"},
		{kubeconfig("auth-provider: {name: oidc, config: {id-token: "+secret+"}}", ""), "auth provider"},
		{kubeconfig("client-key: "+missing, ""), "file path for a user"},
		{kubeconfig("token: "+secret, "certificate-authority: "+missing), "file path for a cluster"},
		{"token: " + secret + ": [", "does not parse"},
		{kubeconfig("token: "+secret, "certificate-authority-data: AAAA"), "no client can be made"},
	} {
		f.apply(controlplane.HubRecord("east", c[0]))
		f.await("a", fulfillmentv1alpha1.StatePending, c[1])
	}
	f.requireHubsUntouched(&writes)

	f.apply(f.records["east"])
	f.await("a", fulfillmentv1alpha1.StateRunning, "")
	f.apply(controlplane.HubRecord("east", kubeconfig("client-certificate: "+missing, "")))
	f.await("a", fulfillmentv1alpha1.StateBlocked, "file path")
	f.apply(f.records["east"])
	f.await("a", fulfillmentv1alpha1.StateRunning, "")
	f.cleanUp()
}

func testExistingObjects(f fleet) {
	f.setUserData("data", secret)
	f.place("a", valid+"userDataSecret: data")
	id, east := f.order("a").id(), f.hubs["east"]
	older := func(instanceName string) {
		require.NoError(f, east.Apply(f.ctx, fmt.Sprintf(`{apiVersion: osac.openshift.io/v1alpha1, kind: BareMetalInstance,
			metadata: {name: %s, namespace: hosts, labels: {%s: %s}},
			spec: {%[4]s, templateID: rhel, externalHostID: "", templateParameters: '{ "userDataSecret": "%[3]s-user-data" }'}}`,
			instanceName, osacv1alpha1.LabelOrderID, id, f.host())))
	}
	older("random-1")
	older("random-2")
	require.NoError(f, east.Apply(f.ctx, "{apiVersion: v1, kind: Secret, metadata: {namespace: hosts, name: "+id+"-user-data}}"))

	f.start(&testenv.Writes{})
	f.await("a", fulfillmentv1alpha1.StateBlocked, "2 instances have this order's label")
	require.NoError(f, f.client("east").Delete(f.ctx, "random-2", metav1.DeleteOptions{}))
	f.await("a", fulfillmentv1alpha1.StateBlocked, "exists without the label")
	require.Empty(f, f.secrets("east")[0].Data)
	require.NoError(f,
		kubernetes.NewForConfigOrDie(east.Config).CoreV1().Secrets("hosts").Delete(f.ctx, id+"-user-data", metav1.DeleteOptions{}),
	)
	f.await("a", fulfillmentv1alpha1.StateRunning, "")
	require.Len(f, f.instances("east"), 1)
	require.Equal(f, `{ "userDataSecret": "`+id+`-user-data" }`, f.instances("east")[0].Spec.TemplateParameters)
	f.cleanUp()
}

func testKilled(f fleet) {
	f.setUserData("data", secret)
	names := []string{"a", "b", "c"}
	for _, orderName := range names {
		f.place(orderName, valid+"userDataSecret: data")
	}
	writes := testenv.OneWriteAtATime(f, f.start, func() (err error) {
		for _, orderName := range names {
			err = errors.Join(err, f.is(orderName, fulfillmentv1alpha1.StateRunning, ""))
		}
		return err
	})
	require.GreaterOrEqual(f, len(writes), 7*len(names))

	// So is an edit that provisions again, with new user data.
	f.setUserData("data", secret+" changed")
	for _, orderName := range names {
		f.patch(orderName, `{"provisionTrigger":1}`)
	}
	testenv.OneWriteAtATime(f, f.start, func() (err error) {
		for _, orderName := range names {
			err = errors.Join(err, f.is(orderName, fulfillmentv1alpha1.StateRunning, ""), testenv.Want(f.machine(orderName).Provisions, 2))
		}
		return errors.Join(err, testenv.Want(len(f.secrets("east"))+len(f.secrets("west")), len(names)))
	})
	var want, got []string
	for _, orderName := range names {
		want = append(want, f.order(orderName).Status.Placement.Hub+" "+f.order(orderName).id())
	}
	for hubName := range f.hubs {
		for _, instance := range f.instances(hubName) {
			got = append(got, hubName+" "+instance.Labels[osacv1alpha1.LabelOrderID])
		}
	}
	require.ElementsMatch(f, want, got)

	f.deleteAll()
	testenv.OneWriteAtATime(f, f.start, func() error { return errors.Join(f.noOrders(), f.noRecordIsHeld()) })
	f.cleanUp()
}
