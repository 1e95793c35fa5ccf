//go:build realserver

package release

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/api/crds"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/internal/testing/testplane"
)

type outcome struct {
	exitCode int
	stdout   string
}

func execute(t *testing.T, program, stdin string, args ...string) (result outcome, stderr string) {
	t.Helper()
	var stdout, errOut strings.Builder
	command := exec.CommandContext(t.Context(), program, args...)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(stdin), &stdout, &errOut
	command.Env = []string{"HOME=" + t.TempDir()} // nothing that could name another cluster
	if _, exited := errors.AsType[*exec.ExitError](command.Run()); !exited {
		require.NotNil(t, command.ProcessState)
	}
	return outcome{command.ProcessState.ExitCode(), stdout.String()}, errOut.String()
}

func buildToday(t *testing.T, program string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), filepath.Base(program))
	out, err := exec.CommandContext(t.Context(), "go", "build", "-o", path, "../../"+program).CombinedOutput()
	require.NoError(t, err, "%s", out)
	return path
}

// flagPattern finds a flag with its short form and type, and flagDefault what it is by default.
var (
	flagPattern = regexp.MustCompile(`(?m)^ +((?:-\w, )?--?[\w-]+(?: \w+)?)(?:$|  |\t)`)
	flagDefault = regexp.MustCompile(`\(default [^)]*\)`)
)

func flagsOf(t *testing.T, program string, subcommand ...string) []string {
	t.Helper()
	result, stderr := execute(t, program, "", append(subcommand, "--help")...)
	flags := flagDefault.FindAllString(result.stdout+stderr, -1)
	for _, match := range flagPattern.FindAllStringSubmatch(result.stdout+stderr, -1) {
		flags = append(flags, match[1])
	}
	require.NotEmpty(t, flags)
	return flags
}

func TestExamplesKeepTheirFlags(t *testing.T) {
	for _, name := range []string{"baremetal", "bootstrap", "controller-runtime", "nodepool", "quickstart"} {
		program := "examples/" + name
		require.Subset(t, flagsOf(t, buildToday(t, program)), flagsOf(t, testplane.LatestRelease.Build(t, program)), program)
	}
}

const (
	pool = `{"apiVersion": "karpenter.hypershift.openshift.io/v1beta1", "kind": "OpenshiftNodePool", "metadata": {"name": "a"},
		"spec": {"weight": %d, "template": {"spec": {"nodeClassRef": {"group": "g", "kind": "K", "name": "c"}}}}}`
	instance = `{apiVersion: osac.openshift.io/v1alpha1, kind: BareMetalInstance, metadata: {name: i}, spec: {hostType: h, templateID: t, externalHostID: ""}}`
	other    = `{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}`
)

func markReady(t *testing.T, config *rest.Config, name string) {
	t.Helper()
	pools := versioned.NewForConfigOrDie(config).KarpenterV1beta1().OpenshiftNodePools()
	stored := testenv.Must(pools.Get(t.Context(), name, metav1.GetOptions{}))(t)
	meta.SetStatusCondition(
		&stored.Status.Conditions,
		metav1.Condition{Type: "Ready", Status: "True", Reason: "R", ObservedGeneration: stored.Generation},
	)
	testenv.Must(pools.UpdateStatus(t.Context(), stored, metav1.UpdateOptions{}))(t)
}

func TestCommandKeepsItsFlagsOutputAndExitCodes(t *testing.T) {
	released, today := testplane.LatestRelease.Build(t, "cmd/ironpool"), buildToday(t, "cmd/ironpool")
	for _, subcommand := range strings.Fields("validate import plan apply status wait power crds rollout audit uninstall fake-cluster version") {
		require.Subset(t, flagsOf(t, today, subcommand), flagsOf(t, released, subcommand), subcommand)
	}

	plane := testplane.Start(t)
	require.NoError(t, errors.Join(crds.Install(t.Context(), plane.Config), plane.InstallKarpenterCRDs(t.Context())))
	script := func(program string) (outcomes []outcome) {
		testenv.Wipe(t, plane.Config)
		for _, step := range []struct{ args, stdin string }{
			{"validate -f -", fmt.Sprintf(pool, 1)},
			{"validate -f - -o json", fmt.Sprintf(pool, 1)},
			{"validate -f - -o yaml", instance},
			{"validate -f -", fmt.Sprintf(pool, 0)},
			{"validate -f -", other},
			{"validate", ""},
			{"apply -f -", fmt.Sprintf(pool, 1)},
			{"apply -f -", fmt.Sprintf(pool, 1)},
			{"apply -f - --dry-run", fmt.Sprintf(pool, 2)},
			{"apply -f - --field-manager rival", fmt.Sprintf(pool, 2)},
			{"apply -f - -o json", fmt.Sprintf(pool, 2)},
			{"apply -f - --wait", fmt.Sprintf(pool, 2)},
			{"apply -f - -o yaml", instance},
			{"apply -f -", other},
			{"plan -f - --fail-on disruption", fmt.Sprintf(pool, 3)},
			{"plan -f -", other},
			{"plan -f - --fail-on anything", instance},
			{"power off i", ""},
			{"power off missing", ""},
			{"status pool/missing", ""},
			{"wait pool/missing", ""},
			{"wait", ""},
			{"import", ""},
			{"rollout missing", ""},
			{"audit --image-id ami-0123456789abcdef0 -o json", ""},
		} {
			if strings.HasSuffix(step.args, "--wait") {
				markReady(t, plane.Config, "a")
			}
			result, _ := execute(t, program, step.stdin, append(strings.Fields(step.args), "--kubeconfig", plane.Kubeconfig)...)
			result.stdout = step.args + "\n" + result.stdout
			outcomes = append(outcomes, result)
		}
		return outcomes
	}
	require.Equal(t, script(released), script(today))
}
