package fulfilment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-logr/logr/funcr"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	fulfillmentclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/fulfillment/v1alpha1"
	osacclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
)

const (
	namespace = "ironpool"
	// secret is in all user data and credentials, and must show nowhere.
	secret = "hunter2"
)

// fleet is a front cluster and two hubs.
type fleet struct {
	*testing.T
	ctx       context.Context
	front     *controlplane.Plane
	kube      kubernetes.Interface
	orders    fulfillmentclient.OrderInterface
	hubs      map[string]*controlplane.Plane
	records   map[string]string
	operators map[string]*simulate.Hub
	schema    testplane.HubSchema
	logs      *logBuffer
}

type logBuffer struct {
	sync.Mutex
	strings.Builder
}

// newFleet makes the hubs east and west, with these schemas.
func newFleet(t *testing.T, start testplane.Starter, east, west testplane.HubSchema) fleet {
	f := fleet{T: t, ctx: t.Context(), schema: east, logs: &logBuffer{}}
	f.hubs, f.records, f.operators = map[string]*controlplane.Plane{}, map[string]string{}, map[string]*simulate.Hub{}
	for hubName, schema := range map[string]testplane.HubSchema{"east": east, "west": west} {
		f.hubs[hubName] = schema.PlaneBy(t, start)
		f.records[hubName] = testenv.Must(f.hubs[hubName].BecomeHub(f.ctx, hubName))(t)
		operator := simulate.HubOptions{Revision: schema.Revision, Power: simulate.Metal3Power, RunTemplate: runTemplate}
		f.operators[hubName] = testenv.Must(f.hubs[hubName].StartHubOperator(operator))(t)
	}
	f.front = start(t)
	require.NoError(t, f.front.ApplyFile(f.ctx, "examples/baremetal/deploy.yaml"))
	f.kube = kubernetes.NewForConfigOrDie(f.front.Config)
	f.orders = versioned.NewForConfigOrDie(f.front.Config).FulfillmentV1alpha1().Orders(namespace)
	return f
}

func runTemplate(_, parameters string) error {
	if strings.Contains(parameters, "broken") {
		return errors.New("the disk is missing")
	}
	return nil
}

// host asks for a host in the way that east's schema takes.
func (f fleet) host() string {
	if f.schema.Revision == simulate.WithSelectors {
		return "selector: {hostSelector: {size: small}}"
	}
	return "hostType: fc430"
}

// run gives a subtest the fleet as new, with records of the named hubs.
func (f fleet) run(title string, test func(fleet), hubNames ...string) {
	// A failed subtest leaves its orders behind. Each later one would wait out its patience on them, and bury the cause.
	if f.Failed() {
		return
	}
	f.Run(title, func(t *testing.T) {
		f.T, f.ctx = t, t.Context()
		f.setCatalog("{templateID: rhel, " + f.host() + "}")
		require.NoError(t, f.kube.CoreV1().Secrets(namespace).DeleteCollection(f.ctx, metav1.DeleteOptions{}, metav1.ListOptions{}))
		for _, hubName := range hubNames {
			f.apply(f.records[hubName])
		}
		test(f)
	})
}

// start runs the controller under exactly the roles of deploy.yaml and hub.yaml.
func (f fleet) start(writes *testenv.Writes) (stop func()) { return f.startWith(writes, nil) }

// startWith can also intercept the requests to the hubs.
func (f fleet) startWith(writes *testenv.Writes, toHubs testenv.Interceptor) (stop func()) {
	config, _, err := f.front.User("system:serviceaccount:ironpool:ironpool-baremetal")
	require.NoError(f, err)
	var hubConfig rest.Config
	writes.Watch(config)
	writes.Watch(&hubConfig)
	if toHubs != nil {
		testenv.Intercept(&hubConfig, toHubs)
	}
	logger := funcr.New(func(_, line string) {
		f.logs.Lock()
		defer f.logs.Unlock()
		f.logs.WriteString(line + "\n")
	}, funcr.Options{})
	return testenv.Background(f, func(ctx context.Context) error {
		return Run(klog.NewContext(ctx, logger), config, Options{Namespace: namespace, WrapHubTransport: hubConfig.WrapTransport})
	})
}

func (f fleet) apply(manifest string) { require.NoError(f, f.front.Apply(f.ctx, manifest)) }

func (f fleet) setCatalog(small string) {
	f.apply(fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: catalog, namespace: ironpool},
		data: {small: %q, typeless: "{templateID: rhel}", hyphenated: "{templateID: a-b, hostType: x}",
		spaced: "{templateID: a, selector: {hostSelector: {a b: c}}}", ironic: "{templateID: a, hostType: x, backend: ironic}"}}`, small))
}

func (f fleet) setUserData(secretName, data string) {
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: ironpool}, stringData: {userdata: %q}}"
	f.apply(fmt.Sprintf(secret, secretName, data))
}

const valid = "tenant: blue, catalogItem: small, "

func (f fleet) place(orderName, spec string) {
	f.apply(
		fmt.Sprintf(
			"{apiVersion: %s, kind: Order, metadata: {name: %s, namespace: ironpool}, spec: {runStrategy: Always, %s}}",
			orderResource.GroupVersion(),
			orderName,
			spec,
		),
	)
}

func (f fleet) patch(orderName, spec string) {
	testenv.Must(f.orders.Patch(f.ctx, orderName, types.MergePatchType, []byte(`{"spec":`+spec+`}`), metav1.PatchOptions{}))(f)
}

func (f fleet) order(orderName string) *order {
	return newOrder(testenv.Must(f.orders.Get(f.ctx, orderName, metav1.GetOptions{}))(f))
}

func (f fleet) is(orderName string, state fulfillmentv1alpha1.OrderState, message string) error {
	if status := f.order(orderName).Status; status.State != state || !strings.Contains(status.Message, message) {
		return fmt.Errorf("order %s has %+v", orderName, status)
	}
	return nil
}

func (f fleet) await(orderName string, state fulfillmentv1alpha1.OrderState, message string) {
	f.Helper()
	testenv.Eventually(f, func() error { return f.is(orderName, state, message) })
}

func (f fleet) delete(orderName string) {
	require.NoError(f, f.orders.Delete(f.ctx, orderName, metav1.DeleteOptions{}))
}

func (f fleet) awaitGone(orderName string) {
	f.Helper()
	testenv.Eventually(f, func() error { return testenv.Gone(f.orders.Get(f.ctx, orderName, metav1.GetOptions{})) })
}

func (f fleet) deleteAll() {
	require.NoError(f, f.orders.DeleteCollection(f.ctx, metav1.DeleteOptions{}, metav1.ListOptions{}))
}

func (f fleet) noOrders() error {
	return testenv.Want(len(testenv.Must(f.orders.List(f.ctx, metav1.ListOptions{}))(f).Items), 0)
}

func (f fleet) noRecordIsHeld() error {
	secrets := testenv.Must(f.kube.CoreV1().Secrets(namespace).List(f.ctx, metav1.ListOptions{}))(f).Items
	return testenv.Want(slices.ContainsFunc(secrets, func(secret corev1.Secret) bool { return len(secret.Finalizers) > 0 }), false)
}

// conditions returns the status and the reason of Ready, and then those of Held.
func (f fleet) conditions(orderName string) (text string) {
	for _, condition := range f.order(orderName).Status.Conditions {
		text += fmt.Sprintf("%s=%s(%s) ", condition.Type, condition.Status, condition.Reason)
	}
	return strings.TrimSpace(text)
}

// cleanUp deletes every order, and checks that nothing is left and nothing has leaked.
func (f fleet) cleanUp() {
	shown := fmt.Sprint(
		testenv.Must(f.orders.List(f.ctx, metav1.ListOptions{}))(f),
		testenv.Must(f.kube.CoreV1().Events("").List(f.ctx, metav1.ListOptions{}))(f),
	)
	f.deleteAll()
	testenv.Eventually(f, f.noOrders)
	testenv.Eventually(f, f.noRecordIsHeld)
	for hubName := range f.hubs {
		require.Empty(f, f.instances(hubName))
		require.Empty(f, f.secrets(hubName))
	}
	f.logs.Lock()
	defer f.logs.Unlock()
	require.Contains(f, f.logs.String(), "State changed")
	require.NotContains(f, shown+f.logs.String(), secret)
}

func (f fleet) client(hubName string) osacclient.BareMetalInstanceInterface {
	return versioned.NewForConfigOrDie(f.hubs[hubName].Config).OsacV1alpha1().BareMetalInstances("hosts")
}

func (f fleet) instances(hubName string) []osacv1alpha1.BareMetalInstance {
	return testenv.Must(f.client(hubName).List(f.ctx, metav1.ListOptions{}))(f).Items
}

func (f fleet) secrets(hubName string) []corev1.Secret {
	secrets := kubernetes.NewForConfigOrDie(f.hubs[hubName].Config).CoreV1().Secrets("hosts")
	return testenv.Must(secrets.List(f.ctx, metav1.ListOptions{}))(f).Items
}

// instance returns an order's one instance.
func (f fleet) instance(orderName string) osacv1alpha1.BareMetalInstance {
	o := f.order(orderName)
	found := testenv.Must(f.client(o.hub()).List(f.ctx, metav1.ListOptions{LabelSelector: osacv1alpha1.LabelOrderID + "=" + o.id()}))(f).Items
	require.Len(f, found, 1)
	return found[0]
}

// machine says what has really happened to an order's host.
func (f fleet) machine(orderName string) simulate.Host {
	return f.operators[f.order(orderName).hub()].Host(f.instance(orderName).UID)
}
