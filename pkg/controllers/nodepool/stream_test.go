package nodepool

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	machineconfigurationv1 "github.com/ironpool-dev/ironpool/api/machineconfiguration/v1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	karpenterinformers "github.com/ironpool-dev/ironpool/informers/externalversions/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
	"github.com/ironpool-dev/ironpool/pkg/strictfake"
)

const runc = `{apiVersion: machineconfiguration.openshift.io/v1, kind: ContainerRuntimeConfig, spec: {containerRuntimeConfig: {defaultRuntime: runc}}}`

func (c cluster) setHistory(history string) { require.NoError(c, c.SetHistory(c.ctx, history)) }

func (c cluster) awaitInvalid(p, cause string) {
	c.Helper()
	c.awaitCondition(p, "ValidMachineConfig", "False", "ValidationFailed", cause)
}

// resync waits until the controller has synced a change of the pool's spec that replaces no node.
func (c cluster) resync(p string) {
	c.patch(p, fmt.Sprintf(`{"spec":{"limits":{"nodes":%d}}}`, 100+c.pool(p).Generation))
	c.awaitReady(p)
}

func testMoveToRHEL10(c cluster, p string) {
	pool := controlplane.StaticPool(p, 2)
	pool.Spec.OSImageStream.Name = "rhel-9"
	c.create(pool)
	c.awaitStream(p, "rhel-9")
	oldHash := c.pool(p).Status.ConfigHash
	report := c.replacesNodes(p, func() { c.patch(p, `{"spec":{"osImageStream":{"name":"rhel-10"}}}`) })
	require.Len(c, report.After, 2)
	for _, node := range report.After {
		require.Equal(c, simulate.OSImageRHEL10, node.OSImage)
	}
	c.awaitStream(p, "rhel-10")
	hash := c.pool(p).Status.ConfigHash
	require.NotEqual(c, oldHash, hash)
	testenv.Eventually(c, func() error { return testenv.Want(len(c.tokens(p)), 1) })
	require.Equal(c, "token-"+p+"-"+hash, c.tokens(p)[0].Name)
	require.Equal(c, "rhel-10", string(c.tokens(p)[0].Data["os-stream"]))
}

func testHarmlessChanges(c cluster, p string) {
	c.setConfig("one", "kind: A\nx: 1\n---\nkind: B")
	c.setConfig("two", "kind: C")
	pool := controlplane.StaticPool(p, 1)
	pool.Spec.Config = []karpenterv1beta1.ConfigMapReference{{Name: "one"}, {Name: "two"}}
	c.create(pool)
	c.awaitStream(p, "rhel-10")
	c.keepsNodes(p, func() {
		c.setConfig("one", "# a comment\nkind: B\n---\n{x: 1, kind: A}")
		c.patch(p, `{"spec":{"osImageStream":{"name":"rhel-10"},"config":[{"name":"two"},{"name":"one"}]}}`)
		c.awaitReady(p)
	})
	require.EqualValues(c, 1, c.nodePool(p).Generation, "the first nodes never drift")
	c.replacesNodes(p, func() { c.setConfig("two", "kind: D") })
}

func testInvalidConfig(c cluster, p string) {
	c.setConfig("runtime", runc)
	pool := controlplane.StaticPool(p, 1)
	pool.Spec.Config = []karpenterv1beta1.ConfigMapReference{{Name: "runtime"}}
	c.create(pool)
	c.awaitStream(p, "rhel-9")
	c.keepsNodes(p, func() {
		c.patch(p, `{"spec":{"osImageStream":{"name":"rhel-10"},"replicas":3}}`)
		c.awaitInvalid(p, "does not ship runc")
		c.setConfig("runtime", "kind: [")
		c.awaitInvalid(p, "ConfigMap ironpool/runtime: parse config: line 1")
		require.NoError(c, c.kube.CoreV1().ConfigMaps(namespace).Delete(c.ctx, "runtime", metav1.DeleteOptions{}))
		c.awaitInvalid(p, "ConfigMap ironpool/runtime: not found")
		require.NoError(c, c.hasCondition(p, "Ready", "False", "ValidationFailed", ""))

		c.patch(p, `{"spec":{"osImageStream":null,"replicas":1}}`)
		c.setConfig("runtime", runc)
		c.awaitCondition(p, "ValidMachineConfig", "True", "AsExpected", "")
	})
}

func TestReleaseUpgrade(t *testing.T) {
	t.Parallel()
	c, p := withKarpenter(t), "p"
	stop := c.start(Options{NoAdmissionPolicy: true, Release: "4.23.0"})
	c.create(controlplane.StaticPool(p, 2))
	c.awaitStream(p, "rhel-9")
	c.awaitNodes(p, 2)
	stop()

	machine := karpenter.MachineOf(c.nodePool(p))
	c.start(Options{NoAdmissionPolicy: true})
	c.resync(p)
	require.Equal(t, machine, karpenter.MachineOf(c.nodePool(p)), "a restart without a release must keep the stream and hash")
	c.create(asking("rhel-9", controlplane.StaticPool("asking", 0)))
	c.awaitInvalid("asking", "streams are off")

	require.NoError(t, c.InstallOpenShiftCRDs(c.ctx))
	c.setHistory("")
	c.awaitCondition(p, "Ready", "False", karpenterv1beta1.ReasonAwaitingRelease, "names no release")
	c.keepsNodes(p, func() {
		c.setHistory(`{state: Partial, version: 4.23.0}`) // a new cluster completes only once it has nodes
		c.awaitReady(p)
		c.setHistory(`{state: Partial, version: 5.0.1}, {state: Completed, version: 4.23.0}`)
		c.awaitReady(p)
	})
	report := c.replacesNodes(p, func() { c.setHistory(`{state: Completed, version: 5.0.1}, {state: Completed, version: 4.23.0}`) })
	require.Equal(t, simulate.OSImageRHEL9, report.After[0].OSImage)
	require.Equal(t, "rhel-9", karpenter.MachineOf(c.nodePool(p)).Stream)
}

func TestUnreadableInputsAreRetried(t *testing.T) {
	t.Parallel()
	c := withoutKarpenter(t)
	require.NoError(t, c.InstallOpenShiftCRDs(c.ctx))
	c.setHistory(`{state: Completed, version: 5.0.1}`)
	c.setConfig("runtime", runc)
	var broken atomic.Pointer[[]string]
	broken.Store(&[]string{"/clusterversions", "/configmaps"})
	c.start(Options{NoAdmissionPolicy: true}, func(config *rest.Config) {
		testenv.Intercept(config, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
			if slices.ContainsFunc(*broken.Load(), func(path string) bool { return strings.HasSuffix(request.URL.Path, path) }) {
				return &http.Response{StatusCode: http.StatusForbidden, Body: http.NoBody}, nil
			}
			return next.RoundTrip(request)
		})
	})
	configured := controlplane.StaticPool("configured", 1)
	configured.Spec.Config = []karpenterv1beta1.ConfigMapReference{{Name: "runtime"}}
	c.create(configured)
	c.awaitCondition("configured", "Ready", "False", karpenterv1beta1.ReasonAwaitingRelease, "cannot be read")

	broken.Store(&[]string{"/configmaps"})
	c.create(controlplane.StaticPool("plain", 1))
	c.awaitRendered("plain")
	require.NoError(t, testenv.Gone(c.kc.NodePools().Get(c.ctx, "configured", metav1.GetOptions{})))

	broken.Store(&[]string{})
	c.awaitRendered("configured")
	require.Equal(t, "rhel-9", karpenter.MachineOf(c.nodePool("configured")).Stream)
}

func TestClusterStreamsAndBootImages(t *testing.T) {
	t.Parallel()
	c := withoutKarpenter(t)
	streams := versioned.NewForConfigOrDie(c.Config).MachineconfigurationV1().OSImageStreams()
	singleton := testenv.Must(streams.Create(c.ctx, fixture.Stream(), metav1.CreateOptions{}))(t)
	singleton.Status = fixture.FullStream().Status
	singleton.Status.AvailableStreams = singleton.Status.AvailableStreams[:1]
	singleton = testenv.Must(streams.UpdateStatus(c.ctx, singleton, metav1.UpdateOptions{}))(t)
	c.start(Options{NoAdmissionPolicy: true, Release: "5.0.1", Region: "eu-west-1"})

	c.create(controlplane.StaticPool("plain", 1))
	c.awaitRendered("plain")
	require.Equal(t, "rhel-9", karpenter.MachineOf(c.nodePool("plain")).Stream)
	c.create(asking("rhel-10", controlplane.StaticPool("asking", 1)))
	c.awaitInvalid("asking", "does not offer the stream rhel-10")
	singleton.Status = fixture.FullStream().Status
	testenv.Must(streams.UpdateStatus(c.ctx, singleton, metav1.UpdateOptions{}))(t)
	c.awaitRendered("asking")

	testenv.Must(c.kube.CoreV1().ConfigMaps(namespace).Create(c.ctx, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: decision.BootImagesName},
		Data: map[string]string{"stream": `{"architectures": {
			"x86_64": {"images": {"aws": {"regions": {"eu-west-1": {"image": "ami-x86"}}}}},
			"aarch64": {"images": {"aws": {"regions": {"eu-west-1": {"image": "ami-arm"}}}}}}}`},
	}, metav1.CreateOptions{}))(t)
	testenv.Eventually(t, func() error {
		labels := c.tokens("plain")[0].Labels
		return testenv.Want(labels["hypershift.openshift.io/ami"]+" "+labels["hypershift.openshift.io/ami-arm64"], "ami-x86 ami-arm")
	})
	c.awaitInvalid("asking", "no boot image for stream rhel-10")
}

type woken []string

func (w *woken) Add(pool string) { *w = append(*w, pool) }

func TestChangesWakeOnlyThePoolsTheyAffect(t *testing.T) {
	configured, nine, ten := fixture.Pool("configured"), fixture.Pool("nine"), fixture.Pool("ten")
	configured.Spec.Config = []karpenterv1beta1.ConfigMapReference{{Name: "runtime"}}
	nine.Status.OSImageStream.Name, ten.Spec.OSImageStream.Name = "rhel-9", "rhel-10"
	informer := karpenterinformers.NewTypedOpenshiftNodePoolInformer(strictfake.NewClientset(configured, nine, ten), 0, poolIndexers())
	go informer.RunWithContext(t.Context())
	require.True(t, cache.WaitFor(t.Context(), "", informer.HasSyncedChecker()))

	var queue woken
	in := &inputs{queue: &queue, pools: informer.GetTypedIndexer()}
	expect := func(pools ...string) {
		t.Helper()
		require.ElementsMatch(t, pools, queue)
		queue = nil
	}
	in.configMapChanged(nil, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "runtime"}})
	expect("configured")
	in.configMapChanged(nil, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "unrelated"}})
	expect()
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"karpenter.sh/nodepool": "nine"}}}
	in.nodeChanged(nil, node)
	expect("nine")
	in.nodeChanged(node, node)
	expect()
	changed := func(change func(*machineconfigurationv1.OSImageStreamStatus)) {
		singleton := fixture.FullStream()
		change(&singleton.Status)
		in.streamsChanged(fixture.FullStream(), singleton)
	}
	changed(func(s *machineconfigurationv1.OSImageStreamStatus) { s.DefaultStream = "rhel-10" })
	expect("configured")
	changed(func(s *machineconfigurationv1.OSImageStreamStatus) { s.AvailableStreams = s.AvailableStreams[:1] })
	expect("configured", "ten")
}
