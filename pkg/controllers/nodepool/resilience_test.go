package nodepool

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/programs"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
)

func TestKilledAfterEveryWrite(t *testing.T) {
	t.Parallel()
	c := withoutKarpenter(t)
	start := func(writes *testenv.Writes) func() {
		return c.start(Options{Release: "5.0.1"}, writes.Watch)
	}
	c.createForeign(controlplane.StaticPool("foreign", 1))
	c.createForeign(controlplane.StaticPool("adopted", 5))
	foreign := c.nodePool("foreign")
	c.create(adopting(controlplane.StaticPool("adopted", 1)))
	c.create(controlplane.StaticPool("new", 1))
	c.create(controlplane.StaticPool("foreign", 2))

	writes := testenv.OneWriteAtATime(t, start, func() error {
		bindings := testenv.Must(c.kube.AdmissionregistrationV1().ValidatingAdmissionPolicyBindings().List(c.ctx, metav1.ListOptions{}))(t)
		return errors.Join(
			testenv.Want(len(bindings.Items), 2),
			c.hasCondition("new", "ValidMachineConfig", "True", "AsExpected", ""), c.isAsRendered("new"),
			c.hasCondition("adopted", "ValidMachineConfig", "True", "AsExpected", ""), testenv.Want(*c.nodePool("adopted").Spec.Replicas, 1),
			c.hasCondition("foreign", "Ready", "False", "NameConflict", ""))
	})
	require.GreaterOrEqual(t, len(writes), 11)
	require.Len(t, c.tokens("new"), 1)
	require.Empty(t, c.nodePool("adopted").Spec.Template.Labels)

	require.NoError(t, c.pools.DeleteCollection(c.ctx, metav1.DeleteOptions{}, metav1.ListOptions{}))
	testenv.OneWriteAtATime(t, start, func() error {
		return testenv.Want(len(testenv.Must(c.pools.List(c.ctx, metav1.ListOptions{}))(t).Items), 0)
	})
	left := testenv.Must(c.kc.NodePools().List(c.ctx, metav1.ListOptions{}))(t).Items
	require.Len(t, left, 1)
	require.Equal(t, foreign.ResourceVersion, left[0].ResourceVersion)
}

func TestStaleCacheTakesNoStrangersNodePool(t *testing.T) {
	t.Parallel()
	c := withoutKarpenter(t)
	c.createForeign(controlplane.StaticPool("p", 1))
	foreign := c.nodePool("p")
	c.start(Options{NoAdmissionPolicy: true}, func(config *rest.Config) {
		testenv.Intercept(config, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
			if strings.HasSuffix(request.URL.Path, "/nodepools") {
				request = request.Clone(request.Context())
				request.URL.RawQuery += "&labelSelector=hidden-from-the-cache"
			}
			return next.RoundTrip(request)
		})
	})
	c.create(controlplane.StaticPool("p", 2))
	c.awaitCondition("p", "Ready", "False", "NameConflict", "")
	require.Equal(t, foreign, c.nodePool("p"))
}

// process is the real binary.
type process struct {
	*exec.Cmd
	logs *bufio.Scanner
}

func (c cluster) exec(binary string, args ...string) process {
	cmd := exec.CommandContext(c.ctx, binary, args...)
	logs := testenv.Must(cmd.StderrPipe())(c)
	require.NoError(c, cmd.Start())
	return process{cmd, bufio.NewScanner(logs)}
}

// awaitLog also shows that every line is JSON.
func (p process) awaitLog(t *testing.T, message string) (address string) {
	for p.logs.Scan() {
		var line struct{ Msg, Address string }
		require.NoError(t, json.Unmarshal(p.logs.Bytes(), &line), p.logs.Text())
		if line.Msg == message {
			return line.Address
		}
	}
	t.Fatalf("the controller ended without logging %q", message)
	return ""
}

func TestBinaryStartsLeadsAndHandsOver(t *testing.T) {
	t.Parallel()
	c := connect(t, testplane.Start(t))
	binary := testenv.Must(programs.Build(t.Context(), "examples/nodepool"))(t)
	c.ctx = testenv.Context(t)
	_, kubeconfig, err := c.User(identity)
	require.NoError(t, err)
	holder := func() string {
		return *testenv.Must(c.kube.CoordinationV1().Leases(namespace).Get(c.ctx, name, metav1.GetOptions{}))(t).Spec.HolderIdentity
	}

	leader := c.exec(binary, "--kubeconfig", kubeconfig, "--namespace", namespace)
	leader.awaitLog(t, "Waiting for Karpenter's CRDs")
	c.create(controlplane.StaticPool("first", 1)) // it has installed our CRD
	require.NoError(t, c.InstallKarpenterCRDs(c.ctx))
	c.awaitRendered("first")
	firstHolder := holder()

	standby := c.exec(binary, "--kubeconfig", kubeconfig, "--namespace", namespace)
	probe := "http://" + standby.awaitLog(t, "Serving /healthz") + "/healthz"
	request := testenv.Must(http.NewRequestWithContext(c.ctx, http.MethodGet, probe, nil))(t)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	require.Equal(t, "ok\n", string(testenv.Must(io.ReadAll(response.Body))(t)))
	require.NoError(t, response.Body.Close())
	require.Equal(t, firstHolder, holder())

	for i, p := range []process{leader, standby} {
		require.NoError(t, p.Process.Signal(syscall.SIGTERM))
		p.awaitLog(t, "Stopped")
		require.NoError(t, p.Wait())
		require.NotEqual(t, firstHolder, holder(), "the Lease is released")
		if i == 0 {
			c.create(controlplane.StaticPool("second", 1))
			c.awaitRendered("second")
		}
	}
}
