package main

import (
	"errors"
	"fmt"
	"io"
	"os"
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

func markReady(t *testing.T, config *rest.Config, name string) {
	t.Helper()
	pools := versioned.NewForConfigOrDie(config).KarpenterV1beta1().OpenshiftNodePools()
	stored := testenv.Must(pools.Get(t.Context(), name, metav1.GetOptions{}))(t)
	ready := metav1.Condition{Type: "Ready", Status: "True", Reason: "R", ObservedGeneration: stored.Generation}
	meta.SetStatusCondition(&stored.Status.Conditions, ready)
	testenv.Must(pools.UpdateStatus(t.Context(), stored, metav1.UpdateOptions{}))(t)
}

// Scripts rely on the exit codes, and on what -o prints. A change of the golden file needs its step in CHANGELOG.md.
func TestExitCodesAndDataAreAsDocumented(t *testing.T) {
	t.Parallel()
	plane := testplane.Start(t)
	require.NoError(t, errors.Join(crds.Install(t.Context(), plane.Config), plane.InstallKarpenterCRDs(t.Context())))
	weighing := func(weight int) string { return pool("a", fmt.Sprint("weight: ", weight)) }
	const (
		instance = `{apiVersion: osac.openshift.io/v1alpha1, kind: BareMetalInstance, metadata: {name: i}, spec: {hostType: h, templateID: t, externalHostID: ""}}`
		other    = `{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}`
	)
	var transcript strings.Builder
	for _, step := range []struct{ args, stdin string }{
		{"validate -f -", weighing(1)},
		{"validate -f - -o json", weighing(1)},
		{"validate -f - -o yaml", instance},
		{"validate -f -", weighing(0)},
		{"validate -f -", other},
		{"validate", ""},
		{"apply -f -", weighing(1)},
		{"apply -f -", weighing(1)},
		{"apply -f - --dry-run", weighing(2)},
		{"apply -f - --field-manager rival", weighing(2)},
		{"apply -f - -o json", weighing(2)},
		{"apply -f - --wait", weighing(2)},
		{"apply -f - -o yaml", instance},
		{"apply -f -", other},
		{"plan -f - --fail-on disruption", weighing(3)},
		{"plan -f - -o json", weighing(3)},
		{"plan -f -", other},
		{"plan -f - --fail-on anything", instance},
		{"power off i", ""},
		{"power off missing", ""},
		{"status pool/missing", ""},
		{"status instance/i -o json", ""},
		{"wait pool/missing", ""},
		{"wait", ""},
		{"import", ""},
		{"rollout missing", ""},
		{"audit --image-id ami-0123456789abcdef0 -o json", ""},
	} {
		if strings.HasSuffix(step.args, "--wait") {
			markReady(t, plane.Config, "a")
		}
		var stdout strings.Builder
		args := user(plane.Kubeconfig).args(strings.Fields(step.args))
		exitCode := run(testenv.Context(t), args, strings.NewReader(step.stdin), &console{stdout: &stdout, stderr: io.Discard})
		fmt.Fprintf(&transcript, "$ ironpool %s\nexit %d\n", step.args, exitCode)
		if strings.Contains(step.args, " -o ") {
			transcript.WriteString(stdout.String())
		}
	}
	require.Equal(t, string(testenv.Must(os.ReadFile("testdata/contract.golden"))(t)), transcript.String())
}
