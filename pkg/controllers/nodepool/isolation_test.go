package nodepool

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/api/crds"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
)

func (c cluster) awaitEvent(reason, objectName string) {
	c.Helper()
	testenv.Eventually(c, func() error {
		selector := fields.Set{"reason": reason, "involvedObject.name": objectName}.String()
		return testenv.Want(
			len(testenv.Must(c.kube.CoreV1().Events("").List(c.ctx, metav1.ListOptions{FieldSelector: selector}))(c).Items) > 0,
			true,
		)
	})
}

func TestOneBadObjectHarmsOnlyItself(t *testing.T) {
	t.Parallel()
	c := withoutKarpenter(t)
	raw := dynamic.NewForConfigOrDie(c.Config)
	addCondition := func(poolName, conditionType string) {
		patch := fmt.Sprintf(`{apiVersion: %s, kind: OpenshiftNodePool, status: {conditions: [
			{type: %s, status: "True", reason: R, message: "", lastTransitionTime: soon}]}}`, poolKind.GroupVersion(), conditionType)
		options := metav1.PatchOptions{FieldManager: "stranger", Force: new(true)}
		testenv.Eventually(t, func() error {
			_, err := raw.Resource(poolResource).Patch(c.ctx, poolName, types.ApplyPatchType, []byte(patch), options, "status")
			return err
		})
	}
	stop := c.start(Options{NoAdmissionPolicy: true})
	for _, p := range []string{"early", "late", "mended", "ready"} {
		c.create(controlplane.StaticPool(p, 1))
		c.awaitRendered(p)
	}
	require.NoError(t, c.AcceptAnyTime(c.ctx, poolResource.GroupResource().String()))
	addCondition("early", "Odd")
	c.awaitEvent("Unreadable", "early")
	stop()
	addCondition("late", "Odd")
	addCondition("mended", "Odd")
	addCondition("ready", "Ready")
	c.apply(strings.Replace(nodePoolManifest(controlplane.StaticPool("ancient", 1), ""), "taints: []", "expireAfter: 99999999999h", 1))
	c.apply(`{apiVersion: karpenter.sh/v1, kind: NodeClaim, metadata: {name: old}, spec: {
		expireAfter: 99999999999h, requirements: [], nodeClassRef: {group: g, kind: K, name: c}}}`)

	c.start(Options{NoAdmissionPolicy: true})
	c.create(controlplane.StaticPool("good", 1))
	c.awaitRendered("good")
	for _, named := range []string{"late", "mended", "ancient", "old"} {
		c.awaitEvent("Unreadable", named)
	}
	c.create(adopting(controlplane.StaticPool("ancient", 1)))
	c.awaitCondition("ancient", "Ready", "False", "Unreadable", `NodePool "ancient"`)

	testenv.Eventually(t, func() error { _, err := c.pools.Get(c.ctx, "ready", metav1.GetOptions{}); return err })
	c.awaitRendered("ready")
	noConditions := []byte(`{"status":{"conditions":null}}`)
	testenv.Must(raw.Resource(poolResource).Patch(c.ctx, "mended", types.MergePatchType, noConditions, metav1.PatchOptions{}, "status"))(t)
	c.awaitRendered("mended")

	for _, p := range []string{"early", "late", "ancient"} {
		require.NoError(t, raw.Resource(poolResource).Delete(c.ctx, p, metav1.DeleteOptions{}))
		c.awaitGone(p)
	}
	require.NoError(t, testenv.Gone(c.kc.NodePools().Get(c.ctx, "late", metav1.GetOptions{})))
	require.NoError(t, raw.Resource(nodePoolResource).Delete(c.ctx, "ancient", metav1.DeleteOptions{}), "the stranger's was left")
}

func TestWhatKarpenterCannotRunIsNotRendered(t *testing.T) {
	t.Parallel()
	c, p := withoutKarpenter(t), "p"
	c.start(Options{})
	pool := controlplane.StaticPool(p, 1)
	pool.Spec.Replicas = nil
	c.create(pool)
	c.patch(p, `{"spec":{"limits":{"memory":"1000E"}}}`)
	c.awaitRendered(p)
	before := c.nodePool(p)
	require.Zero(t, new(resource.MustParse("1000E")).Cmp(before.Spec.Limits["memory"]))

	c.patch(p, `{"spec":{"disruption":{"budgets":[{"nodes":"0","schedule":"0 22-6 * * *","duration":"1h"}]}}}`)
	c.awaitCondition(p, "Ready", "False", "InvalidSpec", "spec.disruption.budgets[0].schedule")
	c.awaitEffect(p, "False", "NotRendered", "schedule")
	require.Equal(t, before.ResourceVersion, c.nodePool(p).ResourceVersion)
}

func TestLongNames(t *testing.T) {
	t.Parallel()
	c, stored := connect(t, testplane.Start(t)), strings.Repeat("s", 64)
	released := crds.OpenshiftNodePool()
	root := released.Spec.Versions[0].Schema.OpenAPIV3Schema
	root.XValidations = root.XValidations[:1]
	require.NoError(t, crds.Install(c.ctx, c.Config, released))
	require.NoError(t, c.InstallKarpenterCRDs(c.ctx))
	pool := controlplane.StaticPool(stored, 1)
	pool.Finalizers = []string{karpenterv1beta1.Finalizer}
	c.create(pool)

	c.start(Options{})
	testenv.Eventually(t, func() error {
		_, err := c.pools.Create(c.ctx, controlplane.StaticPool(strings.Repeat("n", 64), 1), metav1.CreateOptions{DryRun: dryRun})
		return testenv.Want(apierrors.IsInvalid(err) && strings.Contains(err.Error(), "at most 63"), true)
	})
	c.create(controlplane.StaticPool(strings.Repeat("n", 63), 1))
	c.patch(stored, `{"spec":{"replicas":2}}`)
	c.awaitCondition(stored, "Ready", "False", "InvalidSpec", "metadata.name")
	require.NoError(t, c.pools.Delete(c.ctx, stored, metav1.DeleteOptions{}))
	c.awaitGone(stored)
}

func TestOneControllerWorksOnACluster(t *testing.T) {
	t.Parallel()
	c := withoutKarpenter(t)
	stop := c.start(Options{Release: "5.0.1"})
	c.create(controlplane.StaticPool("p", 1))
	c.awaitRendered("p")

	var writes testenv.Writes
	var tries atomic.Int64
	config := rest.CopyConfig(c.Config)
	writes.Watch(config)
	testenv.Intercept(config, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if strings.Contains(request.URL.Path, "/leases") {
			tries.Add(1)
		}
		return next.RoundTrip(request)
	})
	testenv.Background(t, func(ctx context.Context) error { return Run(ctx, config, Options{Release: "5.0.2"}) })
	testenv.Eventually(t, func() error { return testenv.Want(tries.Load() > 3, true) })
	require.Empty(t, writes.Seen())

	stop()
	c.awaitRelease("p", "5.0.2")
}

func TestTheProbeFailsWhileACacheCannotSync(t *testing.T) {
	t.Parallel()
	c := withoutKarpenter(t)
	var forbidden atomic.Pointer[string]
	forbidden.Store(new("/leases/" + name))
	address := testenv.FreeAddress(t)
	c.start(Options{HealthAddress: address}, func(config *rest.Config) {
		testenv.Intercept(config, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
			if strings.HasSuffix(request.URL.Path, *forbidden.Load()) {
				return &http.Response{StatusCode: http.StatusForbidden, Body: http.NoBody}, nil
			}
			return next.RoundTrip(request)
		})
	})
	testenv.AwaitProbe(t, address, http.StatusInternalServerError, "deploy.yaml")
	forbidden.Store(new("/nodepools"))
	testenv.AwaitProbe(t, address, http.StatusInternalServerError, "cannot watch NodePools")
	forbidden.Store(new("nothing"))
	c.create(controlplane.StaticPool("p", 1))
	c.awaitRendered("p")
	testenv.AwaitProbe(t, address, http.StatusOK, "ok")
}
