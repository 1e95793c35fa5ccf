//go:build realserver

// Package restore follows docs/fleet/restoring.md, from one real server into another.
package restore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/ironpool-dev/ironpool/api/crds"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/fleet/status"
	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
	"github.com/ironpool-dev/ironpool/pkg/controllers/fulfilment"
	"github.com/ironpool-dev/ironpool/pkg/controllers/nodepool"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
)

const front = "ironpool"

// site is one cluster that has pools, takes orders and is its own hub.
type site struct {
	*testing.T
	*controlplane.Plane
	dynamic dynamic.Interface
	hub     *simulate.Hub
	record  string
}

// newSite installs the CRDs and the rights, and starts nothing.
func newSite(t *testing.T) *site {
	plane, ctx := testplane.StartReal(t), t.Context()
	require.NoError(t, errors.Join(crds.Install(ctx, plane.Config), plane.InstallKarpenterCRDs(ctx)))
	require.NoError(t, errors.Join(plane.ApplyFile(ctx, "examples/nodepool/deploy.yaml"), plane.ApplyFile(ctx, "examples/baremetal/deploy.yaml")))
	return &site{
		T: t, Plane: plane, dynamic: dynamic.NewForConfigOrDie(plane.Config),
		record: testenv.Must(plane.BecomeHub(ctx, "hub"))(t),
	}
}

func (s *site) start() {
	require.NoError(s, s.StartKarpenter(s.Context(), simulate.KarpenterOptions{}))
	s.hub = testenv.Must(s.StartHubOperator(simulate.HubOptions{FillPools: true}))(s.T)
	ofPools, _, poolsErr := s.User("system:serviceaccount:ironpool:ironpool-nodepool")
	ofOrders, _, ordersErr := s.User("system:serviceaccount:ironpool:ironpool-baremetal")
	require.NoError(s, errors.Join(poolsErr, ordersErr))
	s.Go(func(ctx context.Context) error { return nodepool.Run(ctx, ofPools, nodepool.Options{Namespace: front}) })
	s.Go(func(ctx context.Context) error {
		return fulfilment.Run(ctx, ofOrders, fulfilment.Options{Namespace: front})
	})
}

func resourceOf(name string) schema.GroupVersionResource {
	if resource, _ := schema.ParseResourceArg(name); resource != nil {
		return *resource
	}
	return corev1.SchemeGroupVersion.WithResource(name)
}

const (
	claims    = "nodeclaims.v1.karpenter.sh"
	nodePools = "nodepools.v1.karpenter.sh"
	pools     = "openshiftnodepools.v1beta1.karpenter.hypershift.openshift.io"
	instances = "baremetalinstances.v1alpha1.osac.openshift.io"
	hostPools = "baremetalpools.v1alpha1.osac.openshift.io"
	orders    = "orders.v1alpha1.fulfillment.ironpool.dev"
)

func (s *site) list(resource string) []unstructured.Unstructured {
	return testenv.Must(s.dynamic.Resource(resourceOf(resource)).List(s.Context(), metav1.ListOptions{}))(s.T).Items
}

func (s *site) patch(resource, namespace, name, patch string) {
	s.Helper()
	testenv.Must(s.dynamic.Resource(resourceOf(resource)).Namespace(namespace).Patch(s.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}))(s.T)
}

// restore makes Velero's requests: a create with no UID, owner or status, and then the status of an object that asks for it or is of a named kind.
func (s *site) restore(from *site, resource string, withStatus ...string) {
	for _, object := range from.list(resource) {
		saved := object.Object["status"]
		for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "ownerReferences"} {
			unstructured.RemoveNestedField(object.Object, "metadata", field)
		}
		delete(object.Object, "status")
		object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{"velero.io/restore-name": "test"}))
		client := s.dynamic.Resource(resourceOf(resource)).Namespace(object.GetNamespace())
		created, err := client.Create(s.Context(), &object, metav1.CreateOptions{})
		if apierrors.IsAlreadyExists(err) {
			continue
		}
		require.NoError(s, err)
		if slices.Contains(withStatus, resource) || object.GetAnnotations()["velero.io/restore-status"] == "true" {
			created.Object["status"] = saved
			testenv.Must(client.UpdateStatus(s.Context(), created, metav1.UpdateOptions{}))(s.T)
		}
	}
}

// machines returns each claim's provider ID and each instance's host, by its name.
func (s *site) machines() map[string]string {
	found := map[string]string{}
	for resource, field := range map[string][]string{claims: {"status", "providerID"}, instances: {"spec", "externalHostID"}} {
		for _, object := range s.list(resource) {
			found[object.GetName()], _, _ = unstructured.NestedString(object.Object, field...)
		}
	}
	return found
}

const template = "template: {spec: {requirements: [], nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}}}"

// populate returns a site with two pools, a plain NodePool, an order that has been restarted, and a pool of hosts.
func populate(t *testing.T) *site {
	s := newSite(t)
	require.NoError(t, s.Apply(t.Context(), controlplane.PlainClass("default", simulate.AMI("rhel-9", "amd64", 1))+"\n---\n"+s.record+`
---
{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: plain}, spec: {replicas: 1, `+template+`}}
---
{apiVersion: karpenter.hypershift.openshift.io/v1beta1, kind: OpenshiftNodePool, metadata: {name: deleted}, spec: {replicas: 2, `+template+`}}
---
{apiVersion: karpenter.hypershift.openshift.io/v1beta1, kind: OpenshiftNodePool,
  metadata: {name: released, annotations: {karpenter.hypershift.openshift.io/on-delete: release}}, spec: {replicas: 1, `+template+`}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: catalog, namespace: ironpool}, data: {small: "{templateID: rhel, hostType: small}"}}
---
{apiVersion: v1, kind: Secret, metadata: {name: data, namespace: ironpool}, stringData: {userdata: hello}}
---
{apiVersion: fulfillment.ironpool.dev/v1alpha1, kind: Order, metadata: {name: database, namespace: ironpool},
  spec: {tenant: blue, catalogItem: small, runStrategy: Always, userDataSecret: data}}
---
{apiVersion: osac.openshift.io/v1alpha1, kind: BareMetalPool, metadata: {name: spare, namespace: hosts}, spec: {hostSets: [{hostType: small, replicas: 2}]}}`))
	s.start()
	s.awaitHosts(3)
	s.patch(orders, front, "database", `{"spec":{"restartTrigger":1}}`)
	s.awaitHosts(3)
	return s
}

// awaitHosts waits for the pools and the order too. The stand-in writes no status of a pool of hosts, so this counts instances.
func (s *site) awaitHosts(count int) {
	s.Helper()
	client := testenv.Must(status.NewForConfig(s.Config))(s.T)
	testenv.Eventually(s.T, func() error {
		overview := testenv.Must(client.Look(s.Context(), status.Selection{}))(s.T)
		isBusy := slices.ContainsFunc(overview.Pools, func(pool status.Pool) bool { return !pool.Done }) ||
			slices.ContainsFunc(overview.Instances, func(instance status.Instance) bool { return !instance.Done }) ||
			slices.ContainsFunc(overview.Orders, func(order status.Order) bool { return !order.Done })
		if isBusy || len(overview.Instances) != count {
			return fmt.Errorf("%+v", overview)
		}
		return nil
	})
}

// followTheRecipe returns a new site, in which nothing runs until the last step.
func followTheRecipe(t *testing.T, old *site) *site {
	s := newSite(t)
	for _, resource := range []string{"secrets", "configmaps", instances, hostPools, "ec2nodeclasses.v1.karpenter.k8s.aws", claims, nodePools, pools, orders} {
		s.restore(old, resource, claims, instances)
	}
	s.restore(old, "nodes", "nodes") // This is no step of the recipe. It stands for the kubelets, which register again.

	overview := testenv.Must(testenv.Must(status.NewForConfig(s.Config))(t).Look(t.Context(), status.Selection{}))(t)
	left := regexp.MustCompile(`of the UID (\S+), has left the instances hosts/spare-\w+, hosts/spare-\w+:`).FindStringSubmatch(strings.Join(overview.Notes, "\n"))
	require.NotNil(t, left, overview.Notes)
	relink := fmt.Sprintf(`{"metadata":{"labels":{"osac.openshift.io/bare-metal-pool-id":"%s"},"ownerReferences":[
		{"apiVersion":"osac.openshift.io/v1alpha1","kind":"BareMetalPool","name":"spare","uid":"%[1]s","controller":true}]}}`, s.list(hostPools)[0].GetUID())
	for _, instance := range s.list(instances) {
		if instance.GetLabels()[osacv1alpha1.LabelPoolID] == left[1] {
			s.patch(instances, "hosts", instance.GetName(), relink)
		}
	}

	require.NoError(t, s.Apply(t.Context(), s.record))
	hosts := testenv.Must(s.dynamic.Resource(resourceOf("namespaces")).Get(t.Context(), "hosts", metav1.GetOptions{}))(t)
	s.patch("secrets", front, "hub", fmt.Sprintf(`{"metadata":{"annotations":{"fulfillment.ironpool.dev/confirmed-cluster":"%s"}}}`, hosts.GetUID()))
	s.start()
	return s
}

func TestTheRecipeLosesNoNodeAndWipesNoHost(t *testing.T) {
	old := populate(t)
	testenv.Eventually(t, func() (err error) {
		for _, object := range slices.Concat(old.list(claims), old.list(instances)) {
			isOurs := !strings.HasPrefix(object.GetName(), "plain-") && !strings.HasPrefix(object.GetName(), "spare-")
			err = errors.Join(err, testenv.Want(object.GetAnnotations()["velero.io/restore-status"] == "true", isOurs))
		}
		return err
	})
	before := old.machines()
	require.Len(t, before, 7)

	s := followTheRecipe(t, old)
	s.awaitHosts(3)
	testenv.Eventually(t, func() error {
		return testenv.Want(slices.ContainsFunc(s.list(claims), func(claim unstructured.Unstructured) bool { return len(claim.GetOwnerReferences()) == 0 }), false)
	})
	require.Equal(t, before, s.machines())

	// Everything can be edited, which also shows that each controller has looked at it.
	s.patch(pools, "", "deleted", `{"spec":{"replicas":3}}`)
	s.patch(nodePools, "", "plain", `{"spec":{"replicas":2}}`)
	s.patch(orders, front, "database", `{"spec":{"runStrategy":"Halted"}}`)
	s.patch(hostPools, "hosts", "spare", `{"spec":{"hostSets":[{"hostType":"small","replicas":3}]}}`)
	s.awaitHosts(4)
	require.Subset(t, s.machines(), before)
	for _, instance := range s.list(instances) {
		host := s.hub.Host(instance.GetUID())
		require.Zero(t, host.Provisions+host.Reboots, instance.GetName())
	}

	for _, each := range [][3]string{{pools, "", "deleted"}, {pools, "", "released"}, {nodePools, "", "plain"}, {orders, front, "database"}, {hostPools, "hosts", "spare"}} {
		require.NoError(t, s.dynamic.Resource(resourceOf(each[0])).Namespace(each[1]).Delete(t.Context(), each[2], metav1.DeleteOptions{}))
	}
	maps.DeleteFunc(before, func(name, _ string) bool { return !strings.HasPrefix(name, "released-") })
	testenv.Eventually(t, func() error {
		return errors.Join(testenv.Want(s.machines(), before), testenv.Want(len(s.list(pools))+len(s.list(orders)), 0))
	})

	// The admission policy is in force by now, and lets Velero create a NodePool all the same.
	s.restore(old, nodePools)
	require.Len(t, s.list(nodePools), 3)
}

// Without this, the test above would prove nothing.
func TestTheStandInProvisionsAgainWhatHasLostItsStatus(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		restored := fixture.Instance("i")
		restored.UID, restored.Spec.ExternalHostID, restored.Spec.HostClass, restored.Spec.RestartTrigger = "new", "host-1", "openstack", 1
		config := fakecluster.Start(t, fakecluster.Options{Objects: []runtime.Object{restored}}).Config()
		hub := testenv.Must(simulate.NewHub(config, simulate.HubOptions{}))(t)
		testenv.Background(t, hub.Run)
		time.Sleep(time.Minute)
		require.Equal(t, simulate.Host{On: true, Provisions: 1, Reboots: 1}, hub.Host("new"))
	})
}
