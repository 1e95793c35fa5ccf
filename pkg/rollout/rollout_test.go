package rollout_test

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
	"github.com/ironpool-dev/ironpool/pkg/rollout"
)

// annotationOSImage tells the simulated machines of these tests what to boot.
const annotationOSImage = "test.ironpool.dev/os-image"

var shared = testplane.Shared{Setup: func(ctx context.Context, plane *controlplane.Plane) error {
	return plane.StartKarpenter(ctx, simulate.KarpenterOptions{BootKWOK: func(claim *karpv1.NodeClaim) string {
		return cmp.Or(claim.Annotations[annotationOSImage], simulate.OSImageRHEL9)
	}})
}}

func TestMain(m *testing.M) { shared.Main(m) }

// pool is a plain Karpenter NodePool. The tests run at once, so each has other pools drifting beside it.
type pool struct {
	*testing.T
	rollout.Clients
	ctx      context.Context
	name     string
	snapshot *rollout.Snapshot
}

func newPool(t *testing.T, name string, replicas int) pool {
	t.Parallel()
	config := shared.Plane(t).Config
	p := pool{T: t, ctx: testenv.Context(t), name: name, Clients: rollout.Clients{
		Karpenter: testenv.Must(karpenter.NewForConfig(config))(t), Core: kubernetes.NewForConfigOrDie(config).CoreV1(),
	}}
	nodePool := testenv.Must(karpenter.ToNodePool(controlplane.StaticPool(name, int64(replicas)), karpenter.Machine{}))(t)
	testenv.Must(p.Karpenter.NodePools().Create(p.ctx, nodePool, metav1.CreateOptions{}))(t)
	if replicas == 0 {
		return p
	}
	testenv.Eventually(t, func() error {
		ready := 0
		for _, claim := range testenv.Must(p.Karpenter.NodeClaims().List(p.ctx, metav1.ListOptions{LabelSelector: "karpenter.sh/nodepool=" + name}))(t).Items {
			if claim.StatusConditions().IsTrue("Initialized") {
				ready++
			}
		}
		return testenv.Want(ready, replicas)
	})
	p.snapshot = testenv.Must(rollout.Record(p.ctx, p.Clients, name))(t)
	return p
}

func (p pool) patch(patch string) {
	testenv.Must(p.Karpenter.NodePools().Patch(p.ctx, p.name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}))(p)
}

// boot makes the pool's nodes drift, and their replacements report an OS.
func (p pool) boot(osImage string) {
	p.patch(fmt.Sprintf(`{"spec":{"template":{"metadata":{"annotations":{%q:%q}}}}}`, annotationOSImage, osImage))
}

func (p pool) wait(options rollout.Options) (rollout.Report, error) {
	options.DriftTimeout = testenv.Patience
	return rollout.Wait(p.ctx, p.Clients, p.snapshot, options)
}

// waitUntil ends the wait as soon as it is waiting for something.
func (p pool) waitUntil(options rollout.Options, waitingFor string) error {
	ctx, cancel := context.WithCancel(p.ctx)
	defer cancel()
	options.Progress = func(progress rollout.Progress) {
		if strings.Contains(progress.WaitingFor, waitingFor) {
			cancel()
		}
	}
	p.ctx = ctx
	_, err := p.wait(options)
	return err
}

func TestNewerVersionStartedAfterTheChange(t *testing.T) {
	p := newPool(t, "newer", 2)
	p.patch(`{"spec":{"disruption":{"budgets":[{"nodes":"0"}]}}}`)
	p.boot(simulate.OSImageRHEL10)
	p.snapshot = testenv.Must(rollout.RecordOutdated(p.ctx, p.Clients, p.name, rollout.Options{DriftTimeout: testenv.Patience}))(t)

	err := p.waitUntil(rollout.Options{}, "to go")
	require.ErrorIs(t, err, rollout.ErrOldNodesRemain)
	require.ErrorIs(t, err, rollout.ErrTimeout)
	require.ErrorContains(t, err, "0 of 2 old nodes gone")

	p.patch(`{"spec":{"disruption":{"budgets":[{"nodes":"100%"}]}}}`)
	var progress []rollout.Progress
	report, err := p.wait(rollout.Options{RequireNewer: true, Progress: func(p rollout.Progress) { progress = append(progress, p) }})
	require.NoError(t, err)
	require.Greater(t, len(progress), 1)
	require.Equal(t, rollout.Progress{Replaced: 2, Total: 2, Ready: 2}, progress[len(progress)-1])
	require.Equal(t, simulate.OSImageRHEL9, report.Before[1].OSImage)
	require.Equal(t, simulate.OSImageRHEL10, report.After[1].OSImage)
}

func TestNoNodes(t *testing.T) {
	p := newPool(t, "empty", 0)
	_, err := rollout.Record(p.ctx, p.Clients, p.name)
	require.ErrorIs(t, err, rollout.ErrNoNodes)
}

func TestNoDrift(t *testing.T) {
	p, options := newPool(t, "steady", 1), rollout.Options{DriftTimeout: 2 * time.Second}
	p.patch(`{"spec":{"limits":{"nodes":5}}}`)
	_, err := rollout.Wait(p.ctx, p.Clients, p.snapshot, options)
	require.ErrorIs(t, err, rollout.ErrNoDrift)
	_, err = rollout.RecordOutdated(p.ctx, p.Clients, p.name, options)
	require.ErrorIs(t, err, rollout.ErrNoDrift)
}

func TestLowerVersion(t *testing.T) {
	p := newPool(t, "lower", 1)
	p.boot("Red Hat Enterprise Linux CoreOS 414.92.202308151250-0 (Plow)")
	_, err := p.wait(rollout.Options{})
	require.ErrorIs(t, err, rollout.ErrLowerVersion)
}

func TestUnreadableVersion(t *testing.T) {
	p := newPool(t, "unreadable", 1)
	p.boot("Ubuntu 24.04")
	testenv.Must(p.wait(rollout.Options{}))(t)
	_, err := p.wait(rollout.Options{CheckVersions: true})
	require.ErrorIs(t, err, rollout.ErrUnreadableVersion)
}

func TestSameVersionAndPods(t *testing.T) {
	p := newPool(t, "same", 1)
	p.boot(simulate.OSImageRHEL9)
	report := testenv.Must(p.wait(rollout.Options{CheckVersions: true}))(t)
	_, err := p.wait(rollout.Options{RequireNewer: true})
	require.ErrorIs(t, err, rollout.ErrSameVersion)

	options := rollout.Options{Pods: []rollout.Pods{{Namespace: "default", LabelSelector: "app=web"}}}
	err = p.waitUntil(options, "a pod with")
	require.ErrorIs(t, err, rollout.ErrTimeout)
	require.NotErrorIs(t, err, rollout.ErrOldNodesRemain)
	pod := testenv.Must(p.Core.Pods("default").Create(p.ctx, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "web", Labels: map[string]string{"app": "web"}},
		Spec:       corev1.PodSpec{NodeName: report.After[0].Name, Containers: []corev1.Container{{Name: "web", Image: "web"}}},
	}, metav1.CreateOptions{}))(t)
	require.ErrorContains(t, p.waitUntil(options, "pod default/web"), "waiting for pod default/web to be Running")
	pod.Status.Phase = corev1.PodRunning
	testenv.Must(p.Core.Pods("default").UpdateStatus(p.ctx, pod, metav1.UpdateOptions{}))(t)
	testenv.Must(p.wait(options))(t)
}
