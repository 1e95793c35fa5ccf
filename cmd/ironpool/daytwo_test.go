package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ironpool-dev/ironpool/api/crds"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/fleet/apply"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
	"github.com/ironpool-dev/ironpool/pkg/controllers/nodepool"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
	"github.com/ironpool-dev/ironpool/pkg/plan"
)

func staticPool(name string, replicas int, disruption, label string) string {
	return fmt.Sprintf(`---
{apiVersion: karpenter.hypershift.openshift.io/v1beta1, kind: OpenshiftNodePool, metadata: {name: %s}, spec: {replicas: %d, disruption: {%s},
  template: {metadata: {labels: {team: %s}}, spec: {nodeClassRef: {group: karpenter.kwok.sh, kind: KWOKNodeClass, name: default},
    requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [c-1x-amd64-linux]}]}}}}
`, name, replicas, disruption, label)
}

func TestPlanWaitUninstallAndAdoptAgain(t *testing.T) {
	t.Parallel()
	plane, ctx := testplane.Start(t), testenv.Context(t)
	require.NoError(t, crds.Install(ctx, plane.Config))
	require.NoError(t, plane.StartKarpenter(ctx, simulate.KarpenterOptions{}))
	admin := user(plane.Kubeconfig)
	controller, _, err := plane.User("controller", "system:masters")
	require.NoError(t, err)
	stop := testenv.Background(t, func(ctx context.Context) error {
		return nodepool.Run(ctx, controller, nodepool.Options{Release: "4.22.0"})
	})
	claims := func() []karpv1.NodeClaim {
		return testenv.Must(testenv.Must(karpenter.NewForConfig(plane.Config))(t).NodeClaims().List(ctx, metav1.ListOptions{}))(t).Items
	}
	const frozen = `budgets: [{nodes: "0"}, {nodes: "0", schedule: "@daily", duration: 10h}]`

	stdout, _ := admin.call(t, 0, staticPool("a", 2, frozen, "blue"), "plan", "-f", "-")
	require.Equal(t, "OpenshiftNodePool/a created\n  AddsNodes: adds 2 nodes (spec.replicas)\n", stdout)
	admin.call(t, 1, "", "wait", "a")
	admin.call(t, 0, staticPool("a", 2, frozen, "blue"), "apply", "-f", "-")
	admin.call(t, 0, "", "wait", "--all")
	admin.call(t, 0, "", "wait", "pool/a")
	stdout, _ = admin.call(t, 0, "", "status")
	require.Regexp(t, `\na +2/2 +0 +- +rhel-9 +4.22.0 +-\n$`, stdout)

	faulty := strings.Replace(
		staticPool("b", 1, "", "x"),
		"replicas:",
		"osImageStream: {name: rhel-10}, config: [{name: missing}], replicas:",
		1,
	)
	_, stderr := admin.call(t, 1, faulty+"---\n"+pool("c", "weight: 0"), "plan", "-f", "-")
	require.Regexp(t, `(?s)spec.weight.*ConfigMap default/missing: not found`, stderr)

	stdout, _ = admin.call(t, 3, staticPool("a", 2, frozen, "green"), "plan", "-f", "-")
	const effect = "ReplacesNodes: replaces 2 of 2 nodes, blocked by the budget spec.disruption.budgets[0], " +
		"which allows 0 nodes, at every hour (spec.template.metadata.labels.team)"
	require.Contains(t, stdout, effect)
	_, stderr = admin.call(t, 0, staticPool("a", 2, frozen, "green"), "apply", "-f", "-")
	require.Contains(t, stderr, effect)
	for _, gate := range []string{"wait", "rollout"} {
		_, stderr = admin.call(t, 1, "", gate, "a")
		require.Contains(t, stderr, "spec.disruption.budgets[0]")
	}

	stdout, _ = admin.call(t, 3, staticPool("a", 2, `budgets: [{nodes: "1"}]`, "green"), "plan", "-f", "-")
	require.Contains(t, stdout, "replaces 2 of 2 nodes, 1 at a time, by the budget spec.disruption.budgets[0] (spec.disruption.budgets)")
	admin.call(t, 0, staticPool("a", 2, `budgets: [{nodes: "1"}]`, "blue"), "plan", "-f", "-")

	before := claims()
	_, stderr = admin.call(t, 1, "", "uninstall")
	require.Contains(t, stderr, "stop it first")
	stop()
	dry, _ := admin.call(t, 0, "", "uninstall", "--dry-run")
	stdout, stderr = admin.call(t, 0, "", "uninstall")
	require.Regexp(t, `NodePool/a has the template label .*nodepool-globalps-enabled=true.*replaces its nodes`, stderr)
	_, stderr = admin.call(t, 0, "", "uninstall")
	require.Contains(t, stderr, "nothing to undo")
	released, _ := admin.call(t, 0, "", "status")
	require.Contains(t, released, "the NodePool of its name is not this pool's")
	require.Equal(t, strings.ReplaceAll(dry, " (dry run)", ""), stdout)
	require.Equal(t, 6, strings.Count(stdout, "\n"), stdout)
	pools := versioned.NewForConfigOrDie(plane.Config).KarpenterV1beta1().OpenshiftNodePools()
	require.NoError(t, pools.Delete(ctx, "a", metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationForeground)}))
	testenv.Eventually(t, func() error { return testenv.Gone(pools.Get(ctx, "a", metav1.GetOptions{})) })
	for i, claim := range claims() {
		require.Equal(t, before[i].UID, claim.UID)
		require.Nil(t, claim.DeletionTimestamp)
	}

	_, stderr = admin.call(t, 1, staticPool("a", 2, frozen, "green"), "plan", "-f", "-")
	require.Contains(t, stderr, "name conflict")
	imported, _ := admin.call(t, 0, "", "import", "a")
	stdout, _ = admin.call(t, 3, strings.Replace(imported, "replicas: 2", "replicas: 1", 1), "plan", "-f", "-")
	require.Equal(t, "OpenshiftNodePool/a created, and adopts the NodePool\n  spec.replicas: 2 -> 1\n"+
		"  RemovesNodes: removes 1 of 2 nodes, whatever the budgets (spec.replicas)\n", stdout)
}

func TestPowerAndThenTheManifest(t *testing.T) {
	t.Parallel()
	plane := testplane.OurHub.Plane(t)
	admin := user(plane.Kubeconfig)
	hub := testenv.Must(plane.StartHubOperator(simulate.HubOptions{Step: 20 * time.Millisecond}))(t)
	instance := func(spec string) string {
		return "{apiVersion: osac.openshift.io/v1alpha1, kind: BareMetalInstance, metadata: {name: i}, spec: {hostType: h, " + spec + "}}"
	}
	inGit := instance("templateID: t, runStrategy: Always, restartTrigger: 0")
	admin.call(t, 0, inGit, "apply", "-f", "-", "--wait")
	for range 2 {
		admin.call(t, 0, "", "power", "restart", "i", "--wait")
	}
	admin.call(t, 0, inGit, "plan", "-f", "-")
	admin.call(t, 0, inGit, "apply", "-f", "-", "--force-conflicts")
	admin.call(t, 0, "", "wait", "instance/i")
	instances := versioned.NewForConfigOrDie(plane.Config).OsacV1alpha1().BareMetalInstances("default")
	uid := testenv.Must(instances.Get(t.Context(), "i", metav1.GetOptions{}))(t).UID
	require.Equal(t, 2, hub.Host(uid).Reboots)

	for spec, want := range map[string]plan.Effect{
		"templateID: other, runStrategy: Always, restartTrigger: 0": plan.ReprovisionsHost,
		"templateID: t, runStrategy: Always, restartTrigger: 7":     plan.RestartsHost,
		"templateID: t, runStrategy: Halted, restartTrigger: 0":     plan.StopsHost,
	} {
		stdout, _ := admin.call(t, 3, instance(spec), "plan", "-f", "-", "--force-conflicts", "-o", "json")
		var entries []plan.Entry
		require.NoError(t, json.Unmarshal([]byte(stdout), &entries))
		require.Equal(t, []plan.Effect{want}, entries[0].Effects)
	}
	admin.call(t, 0, "", "power", "off", "i", "--wait")
	require.False(t, hub.Host(uid).On)
	stdout, _ := admin.call(t, 0, "", "status", "-A")
	require.Regexp(t, `default/i +Stopped`, stdout)
}

func TestHandOverFromKubectlAndOtherKinds(t *testing.T) {
	pools, old := cluster(t), fixture.Pool("a")
	old.Spec.Template.Spec.NodeClassRef = karpenterv1beta1.NodeClassReference{Group: "g", Kind: "K", Name: "c"}
	old.Spec.Template.Spec.Taints = []karpenterv1beta1.Taint{{Key: "legacy", Effect: "NoSchedule"}}
	testenv.Must(pools.Create(t.Context(), old, metav1.CreateOptions{FieldManager: apply.ClientSideApply}))(t)
	withOther := pool("a", "") + "{apiVersion: v1, kind: ConfigMap, metadata: {name: beside}}"

	stdout, stderr := call(t, 0, withOther, "apply", "-f", "-")
	require.Contains(t, stdout, "ConfigMap/default/beside created\n")
	require.Contains(t, stderr, apply.ClientSideApply+" still holds fields")
	stdout, stderr = call(t, 0, withOther, "apply", "-f", "-", "--take-over", apply.ClientSideApply)
	require.Equal(t, "ConfigMap/default/beside unchanged\nOpenshiftNodePool/a configured\n", stdout)
	require.NotContains(t, stderr, "still holds")
	require.Empty(t, testenv.Must(pools.Get(t.Context(), "a", metav1.GetOptions{}))(t).Spec.Template.Spec.Taints)
}

// lineWriter sends each line that it is given.
type lineWriter chan string

func (w lineWriter) Write(text []byte) (int, error) {
	for line := range strings.Lines(string(text)) {
		w <- line
	}
	return len(text), nil
}

func TestStatusWatchPrintsEachChangeUntilInterrupted(t *testing.T) {
	cluster(t)
	call(t, 0, pool("a", ""), "apply", "-f", "-")
	ctx, interrupt := context.WithCancel(testenv.Context(t))
	defer interrupt()
	lines, exitCode := make(lineWriter, 100), make(chan int, 1)
	go func() {
		defer close(lines)
		exitCode <- run(ctx, []string{"status", "--watch"}, nil, &console{stdout: lines, stderr: io.Discard})
	}()
	expect := func(firstColumn ...string) {
		for _, want := range firstColumn {
			require.Regexp(t, "^"+want+" ", <-lines)
		}
	}
	expect("POOL", "a")
	call(t, 0, pool("b", ""), "apply", "-f", "-")
	expect("POOL", "a", "b")
	interrupt()
	require.Zero(t, <-exitCode)
}
