package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/yaml"

	"github.com/ironpool-dev/ironpool/clientset/versioned"
	karpenterclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/testing/controlplane"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
	"github.com/ironpool-dev/ironpool/pkg/fakecluster/simulate"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
)

var shared = testplane.Shared{Setup: func(ctx context.Context, plane *controlplane.Plane) error {
	return plane.StartKarpenter(ctx, simulate.KarpenterOptions{BootKWOK: controlplane.BootByLabel})
}}

func TestMain(m *testing.M) { shared.Main(m) }

// call runs the command and checks its exit code.
func call(t *testing.T, exitCode int, stdin string, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, errOut bytes.Buffer
	require.Equal(t,
		exitCode,
		run(testenv.Context(t), args, strings.NewReader(stdin), &console{stdout: &out, stderr: &errOut}),
		"%v\n%s%s",
		args,
		&out,
		&errOut,
	)
	return out.String(), errOut.String()
}

// user calls the command with a kubeconfig of their own, so that a test which mostly waits can run beside others.
type user string

func (u user) call(t *testing.T, exitCode int, stdin string, args ...string) (stdout, stderr string) {
	t.Helper()
	return call(t, exitCode, stdin, u.args(args)...)
}

func (u user) requireTimesOutSaying(t *testing.T, cause, stdin string, args ...string) {
	t.Helper()
	requireTimesOutSaying(t, cause, stdin, u.args(args)...)
}

// args puts the flag early, so that a test's own --kubeconfig wins.
func (u user) args(args []string) []string { return slices.Insert(args, 1, "--kubeconfig", string(u)) }

// requireTimesOutSaying gives the command longer and longer, so that it does not matter how busy the machine is.
func requireTimesOutSaying(t *testing.T, cause, stdin string, args ...string) {
	t.Helper()
	var stderr string
	for timeout := 200 * time.Millisecond; !strings.Contains(stderr, cause); timeout *= 2 {
		require.Less(t, timeout, testenv.Patience/2, "it never said %q, but: %s", cause, stderr)
		_, stderr = call(t, 1, stdin, append(args, "--timeout", timeout.String())...)
	}
}

// cluster empties the server and makes it the current one.
func cluster(t *testing.T) karpenterclient.OpenshiftNodePoolInterface {
	plane := shared.Plane(t)
	t.Setenv("KUBECONFIG", plane.Kubeconfig)
	testenv.Wipe(t, plane.Config)
	return versioned.NewForConfigOrDie(plane.Config).KarpenterV1beta1().OpenshiftNodePools()
}

func pool(name, spec string) string {
	return fmt.Sprintf("apiVersion: karpenter.hypershift.openshift.io/v1beta1\nkind: OpenshiftNodePool\nmetadata: {name: %s}\nspec:\n"+
		"  template: {spec: {nodeClassRef: {group: g, kind: K, name: c}}}\n  %s\n---\n", name, spec)
}

func TestWrongCallsAndHelp(t *testing.T) {
	for _, args := range []string{
		"nonsense", "version --x", "completion nonsense",
		"validate", "validate x.yaml", "validate -f - -o xml",
		"apply -f - --dry-run --wait", "apply -f - --dry-run=client",
		"rollout", "rollout p --drift-timeout 0", "rollout p --pods shop/==",
		"audit", "audit --image-name x",
		"plan -f - --allow general", "plan -f - --gitops", "apply -f - --other-kinds skip", "wait --all --base main",
	} {
		stdout, stderr := call(t, 2, "", strings.Fields(args)...)
		require.Empty(t, stdout)
		require.Contains(t, stderr, "--help")
	}
	for args, want := range map[string]string{
		"apply --help":    "Examples:",
		"completion bash": "__ironpool_",
		"version -o json": `"go":`,
		"crds":            "kind: CustomResourceDefinition",
	} {
		stdout, _ := call(t, 0, "", strings.Fields(args)...)
		require.Contains(t, stdout, want)
	}
}

func TestValidate(t *testing.T) {
	const other = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: \"a\\e[2J\\n\\x9b\"}\n"
	_, stderr := call(t, 1, other, "validate", "-f", "-")
	require.Contains(t, stderr, `skipping ConfigMap/a\u001b[2J\u000a\u009b`)
	require.Contains(t, stderr, "found no OpenshiftNodePool")

	_, stderr = call(t, 1, pool("a", "weight: 0\n  extra: 1")+pool("b", "weight: 101"), "validate", "-f", "-")
	require.Regexp(t, `^<stdin>:6: spec.weight: .*\n<stdin>:7: spec.extra: unknown field\n<stdin>:14: spec.weight: .*\n$`, stderr)

	stdout, stderr := call(
		t,
		0,
		pool("a", "disruption: {budgets: []}")+pool("b", `disruption: {budgets: [{schedule: "@daily", duration: 1h}]}`)+other,
		"validate",
		"-f",
		"-",
		"-o",
		"yaml",
	)
	require.Contains(t, stdout, "expireAfter: 720h")
	require.Regexp(t,
		`warning: <stdin>:6: spec.disruption.budgets: the list is empty.*\nwarning: .*no budget limits the reason Drifted for 161 hours a week`,
		stderr,
	)

	_, stderr = call(t, 1, pool(strings.Repeat("a", 64), ""), "validate", "-f", "-")
	require.Contains(t, stderr, "metadata.name may have at most 63 characters")
	_, stderr = call(
		t,
		0,
		"{apiVersion: osac.openshift.io/v1alpha1, kind: BareMetalInstance, metadata: {name: i}, spec: {hostType: h, templateID: t, templateParameters: '{bad'}}",
		"validate",
		"-f",
		"-",
	)
	require.Regexp(t, `^warning: .*spec.templateParameters: .*\n$`, stderr)
}

// The server's verdict on the same cases is tested in test/sdk.
func TestValidateGivesTheServersVerdicts(t *testing.T) {
	for _, c := range fixture.Cases() {
		text := string(testenv.Must(yaml.JSONToYAML(c.Object))(t))
		if c.Refused == "" {
			call(t, 0, text, "validate", "-f", "-")
			continue
		}
		_, stderr := call(t, 1, text, "validate", "-f", "-")
		match := regexp.MustCompile(`(?m)^<stdin>:(\d+): \S*` + c.Refused + `\S*: `).FindStringSubmatch(stderr)
		require.NotNil(t, match, stderr)
		require.NotEqual(t, "1", match[1], stderr)
	}
}

func TestApply(t *testing.T) {
	pools := cluster(t)
	expect := func(want, stdin string, flags ...string) {
		t.Helper()
		stdout, _ := call(t, 0, stdin, append([]string{"apply", "-f", "-"}, flags...)...)
		require.Equal(t, want, stdout)
	}
	expect("OpenshiftNodePool/a created\n", pool("a", "disruption: {budgets: []}"))
	require.Empty(t, testenv.Must(pools.Get(t.Context(), "a", metav1.GetOptions{}))(t).Spec.Disruption.Budgets)
	expect(
		"OpenshiftNodePool/a configured (dry run)\n  spec.weight: (unset) -> 3\n",
		pool("a", "weight: 3\n  disruption: {budgets: []}"),
		"--dry-run",
	)
	expect("OpenshiftNodePool/a configured\n", pool("a", "weight: 3"))
	expect("OpenshiftNodePool/a unchanged\n", pool("a", "weight: 3\n  limits:\n  # cpu: 1\n  replicas:"))
	expect(
		"OpenshiftNodePool/a configured (dry run)\n  no value changes, only who owns the fields\n",
		pool("a", "weight: 3"),
		"--dry-run=server",
		"--field-manager",
		"rival",
	)
	_, stderr := call(t, 1, pool("a", "weight: 4"), "apply", "-f", "-", "--field-manager", "rival")
	require.Contains(t, stderr, `spec.weight is held by "ironpool"`)
	expect("OpenshiftNodePool/a configured\n", pool("a", "weight: 4"), "--field-manager", "rival", "--force-conflicts")
	expect(
		"BareMetalInstance/default/i created\n",
		"{apiVersion: osac.openshift.io/v1alpha1, kind: BareMetalInstance, metadata: {name: i}, spec: {hostType: h, templateID: t}}",
	)

	requireTimesOutSaying(t, "no Ready condition", pool("a", ""), "apply", "-f", "-", "--wait")
	const ready = `{"status":{"conditions":[{"type":"Ready","status":"True","reason":"R","message":"",
		"observedGeneration":3,"lastTransitionTime":"2026-01-01T00:00:00Z"}]}}`
	testenv.Must(pools.Patch(t.Context(), "a", types.MergePatchType, []byte(ready), metav1.PatchOptions{}, "status"))(t)
	expect("- action: unchanged\n  kind: OpenshiftNodePool\n  name: a\n", pool("a", ""), "--wait", "-o", "yaml")
	stdout, _ := call(t, 0, "", "crds", "--install")
	require.Equal(t, 5, strings.Count(stdout, " served\n"))
}

func TestApplyIsAllOrSaysHowFar(t *testing.T) {
	pools, many := cluster(t), ""
	for i := range 49 {
		many += pool(fmt.Sprint("p", i), "")
	}
	const nameless = "{apiVersion: v1, kind: ConfigMap, metadata: {}}"
	for _, last := range []string{pool("bad", "weight: 0"), pool("bad", "limits: {cpu: }"), pool("p3", ""), nameless} {
		call(t, 1, many+last, "apply", "-f", "-")
		require.Empty(t, testenv.Must(pools.List(t.Context(), metav1.ListOptions{}))(t).Items)
	}

	const inMissingNamespace = "{apiVersion: osac.openshift.io/v1alpha1, kind: BareMetalInstance, " +
		"metadata: {name: i, namespace: late}, spec: {hostType: h, templateID: t}}\n---\n"
	midway := pool("a", "") + inMissingNamespace + pool("b", "")
	stdout, stderr := call(t, 1, midway, "apply", "-f", "-")
	require.Equal(t, "OpenshiftNodePool/a created\n", stdout)
	require.Regexp(t, `applied 1 of 3 objects\n.*"late" not found; fix that, then`, stderr)
	require.NoError(t, shared.Plane(t).Apply(t.Context(), "{apiVersion: v1, kind: Namespace, metadata: {name: late}}"))
	testenv.Eventually(t, func() error {
		return testenv.Want(
			run(t.Context(), []string{"apply", "-f", "-"}, strings.NewReader(midway), &console{stdout: &bytes.Buffer{}, stderr: &bytes.Buffer{}}),
			0,
		)
	})
	require.Len(t, testenv.Must(pools.List(t.Context(), metav1.ListOptions{}))(t).Items, 2)
}

func TestUpstreamPoolsImportValidateAndApply(t *testing.T) {
	files := testenv.Must(filepath.Glob(testenv.Upstream(t, "nodepools/*.yaml")))(t)
	require.NotEmpty(t, files)
	for _, file := range files {
		pools := cluster(t)
		imported, _ := call(t, 0, "", "import", "-f", file)
		call(t, 0, imported, "validate", "-f", "-")
		call(t, 0, imported, "apply", "-f", "-")
		call(t, 0, imported, "apply", "-f", "-") // The server stores the default status with a pool's first update.
		before := testenv.Must(pools.List(t.Context(), metav1.ListOptions{}))(t).Items
		stdout, _ := call(t, 0, imported, "apply", "-f", "-")
		require.Equal(t, len(before), strings.Count(stdout, " unchanged\n"))
		require.Equal(t, before, testenv.Must(pools.List(t.Context(), metav1.ListOptions{}))(t).Items)
		for _, source := range testenv.Must(manifest.ReadPaths(os.Stdin, file))(t) {
			if source.Object.GetKind() == "NodePool" {
				stored := testenv.Must(convert.Unstructured(testenv.Must(pools.Get(t.Context(), source.Object.GetName(), metav1.GetOptions{}))(t)))(t)
				testenv.RequireContains(t, stored.Object["spec"], source.Object.Object["spec"])
				testenv.RequireContains(t, stored.Object["metadata"], source.Object.Object["metadata"])
			}
		}
	}
}

func TestAMissingCRDIsNamedAsTheLikelyCause(t *testing.T) {
	t.Parallel()
	kubeconfig := testplane.Start(t).Kubeconfig
	for _, args := range []string{"import", "audit --image-id ami-1", "rollout p"} {
		_, stderr := call(t, 1, "", append(strings.Fields(args), "--kubeconfig", kubeconfig)...)
		require.Regexp(t, `NodePool.*does the cluster have that CRD`, stderr)
	}
}

func TestProgressOnATerminalRewritesOneLine(t *testing.T) {
	var screen bytes.Buffer
	c := &console{stdout: &screen, stderr: &screen, columns: 6}
	c.progress("one")
	c.progress("far too long")
	c.result("done")
	require.Equal(t, "one\r\x1b[Kfar t\r\x1b[Kdone\n", screen.String())
}

func TestWaitIgnoresAnInstancesStatusFromBeforeNewParameters(t *testing.T) {
	cluster(t)
	instance := func(parameters string) string {
		return `{apiVersion: osac.openshift.io/v1alpha1, kind: BareMetalInstance, metadata: {name: i}, spec: {hostType: h, templateID: t, templateParameters: '` + parameters + `'}}`
	}
	call(t, 0, instance(`{"a":1}`), "apply", "-f", "-")
	testenv.Must(versioned.NewForConfigOrDie(shared.Plane(t).Config).OsacV1alpha1().BareMetalInstances("default").
		Patch(t.Context(), "i", types.MergePatchType, []byte(`{"status":{"phase":"Ready","desiredConfigVersion":"1"}}`), metav1.PatchOptions{}, "status"),
	)(t)
	call(t, 0, instance(`{"a": 1}`), "apply", "-f", "-", "--wait")
	requireTimesOutSaying(t, "the status from before the change", instance(`{"a":2}`), "apply", "-f", "-", "--wait")
}

func TestWaitFollowsTheHub(t *testing.T) {
	t.Parallel()
	plane := testplane.OurHub.Plane(t)
	hub := testenv.Must(plane.StartHubOperator(simulate.HubOptions{Step: 100 * time.Millisecond}))(t)
	instance := func(spec string) string {
		return `{apiVersion: osac.openshift.io/v1alpha1, kind: BareMetalInstance, metadata: {name: i}, spec: {hostType: h, templateID: t, ` + spec + `}}`
	}
	apply := func(code int, spec string) (stderr string) {
		_, stderr = user(plane.Kubeconfig).call(t, code, instance(spec), "apply", "-f", "-", "--wait", "--allow", "instance/i")
		return stderr
	}
	apply(0, "")
	instances := versioned.NewForConfigOrDie(plane.Config).OsacV1alpha1().BareMetalInstances("default")
	uid := testenv.Must(instances.Get(t.Context(), "i", metav1.GetOptions{}))(t).UID
	_, refusal := user(plane.Kubeconfig).call(t, 3, instance(`templateParameters: '{"a":0}'`), "apply", "-f", "-")
	require.Regexp(t, `nothing was applied:\n.*add --allow instance/i\n`, refusal)
	apply(0, `templateParameters: '{"a":1}'`)
	require.Equal(t, simulate.Host{On: true, Provisions: 2, Parameters: `{"a":1}`}, hub.Host(uid))
	apply(0, `templateParameters: '{"a":2}', runStrategy: Halted`)
	require.Equal(t, simulate.Host{Provisions: 3, Parameters: `{"a":2}`}, hub.Host(uid))
	require.Contains(t, apply(1, `templateParameters: '{"a":2}', runStrategy: Always, restartTrigger: 1`), "no reboot")
}

func TestAMistypedKubeconfigIsNamed(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "mistyped")
	t.Setenv("KUBECONFIG", missing)
	a := &app{cluster: genericclioptions.NewConfigFlags(false)}
	_, err := a.config()
	require.ErrorContains(t, err, missing)

	*a.cluster.APIServer = clientcmd.ClusterDefaults.Server
	require.Equal(t, clientcmd.ClusterDefaults.Server, testenv.Must(a.config())(t).Host)
}
