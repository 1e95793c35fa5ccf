//go:build realserver && tools

package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/yaml"

	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

// A realTool is Helm or kubectl itself. make test-tools gets them.
type realTool struct {
	name, program string
	// apply returns the arguments that apply a folder, which is both a chart and has the manifests in its templates.
	apply func(folder, name string) []string
}

func realTools() []realTool {
	upgrade := func(folder, name string) []string { return []string{"upgrade", "--install", name, folder} }
	applyAndPrune := func(folder, name string) []string {
		const pools = "karpenter.hypershift.openshift.io/v1beta1/OpenshiftNodePool"
		return []string{"apply", "-f", filepath.Join(folder, "templates"), "--prune", "-l", "story=" + name, "--prune-allowlist", pools}
	}
	return []realTool{{"helm3", "helm-3/bin/helm", upgrade}, {"helm4", "helm-4/bin/helm", upgrade}, {"kubectl", "helm-3/bin/kubectl", applyAndPrune}}
}

// A pullRequest turns the manifest of a pool into another. byHand is a merge patch of the stored pool that comes before it.
type pullRequest struct {
	name          string
	before, after func(name string) string
	byHand        string
}

func pullRequests() []pullRequest {
	const taint = "taints: [{key: example.test/batch, effect: NoSchedule}],"
	with := func(metadata, template string) func(string) string {
		return func(name string) string {
			return annotated(ec2Pool(name, "", template), "labels: {story: "+name+metadata+"}")
		}
	}
	marked := func(annotation string) func(string) string {
		return func(name string) string { return annotated(with("", "")(name), "annotations: {"+annotation+"}") }
	}
	gone := func(string) string { return "" }
	plain, labelled := with("", ""), with(", a: b", "")
	return []pullRequest{
		{name: "unchanged", before: plain, after: plain},
		{name: "label", before: plain, after: labelled},
		{name: "untaint", before: with("", taint), after: plain},
		{name: "scaled", before: plain, after: labelled, byHand: `{"spec":{"replicas":2}}`},
		{name: "added", before: plain, after: labelled, byHand: `{"spec":{"template":{"spec":{"terminationGracePeriod":"1h"}}}}`},
		{name: "hook", before: plain, after: marked("helm.sh/hook: post-upgrade")},
		{name: "gone", before: plain, after: gone},
		{name: "keep", before: marked("helm.sh/resource-policy: keep"), after: gone},
		{name: "misspelt", before: marked("helm.sh/resource-policy: Keep"), after: gone},
	}
}

func (s site) claimsOf(pool string) sets.Set[string] {
	names, ofPool := sets.New[string](), metav1.ListOptions{LabelSelector: karpv1.NodePoolLabelKey + "=" + pool}
	for _, claim := range testenv.Must(testenv.Must(karpenter.NewForConfig(s.Config))(s.T).NodeClaims().List(s.Context(), ofPool))(s.T).Items {
		names.Insert(claim.Name)
	}
	return names
}

// Each pull request is planned and then really applied. The plan must say what then happens to the nodes.
func TestPlanSaysWhatTheRealToolsDo(t *testing.T) {
	cluster := newSite(t).withNodes()
	for _, tool := range realTools() {
		for _, change := range pullRequests() {
			if tool.name == "kubectl" && change.name == "hook" {
				continue // A plan cannot tell kubectl from Argo CD, which would run the hook.
			}
			t.Run(tool.name+"/"+change.name, func(t *testing.T) {
				t.Parallel()
				s := cluster
				s.T = t
				s.planAndApply(tool, change)
			})
		}
	}
}

func (s site) planAndApply(tool realTool, change pullRequest) {
	name := tool.name + "-" + change.name
	bystander := fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, labels: {story: %[1]s}}}", name)
	filesOf := func(manifest string) map[string]string {
		// kubectl would take a manifest in flow style for JSON.
		files := map[string]string{"Chart.yaml": "{apiVersion: v2, name: fleet, version: 1.0.0}", "templates/other.yaml": "---\n" + bystander, "templates/pool.yaml": ""}
		if manifest != "" {
			files["templates/pool.yaml"] = string(testenv.Must(yaml.Marshal(testenv.Decode[unstructured.Unstructured](s.T, manifest)))(s.T))
		}
		return files
	}
	c := newCheckout(s.T, filesOf(change.before(name)))
	apply := func() ([]byte, error) {
		args := append(tool.apply(c.fleet(), name), "--kubeconfig", s.Kubeconfig)
		return exec.CommandContext(s.Context(), filepath.Join("../../.bin", tool.program), args...).CombinedOutput()
	}
	out, err := apply()
	require.NoError(s, err, "%s", out)
	if change.byHand != "" {
		s.patchPool(name, "kubectl-patch", change.byHand)
	}
	s.call(s.T, 0, "", "wait", name)
	old := s.claimsOf(name)

	c.commit(filesOf(change.after(name)))
	templates := filepath.Join(c.fleet(), "templates")
	var printed strings.Builder
	planAs := func(caller user, args ...string) int {
		stdin := strings.NewReader(together(change.after(name), bystander))
		return run(s.Context(), caller.args(append([]string{"plan"}, args...)), stdin, &console{stdout: &printed, stderr: &printed})
	}
	exitCode := planAs(s.user, "-f", templates)
	if change.after(name) != "" {
		require.Equal(s, exitCode, planAs(user(s.Kubeconfig), "-f", "-"), "with no base, but the right to read the release:\n%s", &printed)
	}

	if out, err = apply(); exitCode == 1 {
		require.Error(s, err, "the plan has failed:\n%s", &printed)
		return
	}
	require.NoError(s, err, "%s", out)
	if change.name != "hook" {
		s.call(s.T, 0, "", "wait", "-f", templates)
	}
	testenv.Eventually(s.T, func() error {
		if losesNodes := !s.claimsOf(name).IsSuperset(old); losesNodes != (exitCode == 3) {
			return fmt.Errorf("whether a node was lost is %t, but the plan was:\n%s", losesNodes, &printed)
		}
		return nil
	})
}
