package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	yamlv3 "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/plan"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

func TestAKustomizationHasTheLimitsOfAFile(t *testing.T) {
	nested := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 10; i++ {
		nested += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	const listed = "resources: [object.yaml]\n"
	for cause, c := range map[string]struct{ kustomization, object string }{
		"alias refers to itself":      {listed, pool("a", "limits: &self {cpu: *self}")},
		"aliases are expanded":        {listed, nested + pool("a", "")},
		"not CR alone":                {listed, strings.ReplaceAll(pool("a", "")+pool("b", ""), "\n", "\r")},
		"crashed":                     {listed + "replacements: [{source: {kind: OpenshiftNodePool}, targets: [null]}]", pool("a", "")},
		"> OpenshiftNodePool/second:": {listed, pool("first", "") + pool("second", "weight: 0")},
	} {
		folder := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(folder, "kustomization.yaml"), []byte(c.kustomization), 0o600))
		require.NoError(t, os.WriteFile(filepath.Join(folder, "object.yaml"), []byte(c.object), 0o600))
		_, stderr := call(t, 1, "", "validate", "-k", folder)
		require.Contains(t, stderr, cause)
	}
}

func TestALongStringIsOneValue(t *testing.T) {
	text := strings.Repeat("1,", 160_000)
	for _, manifest := range []string{
		`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"c"},"data":{"a":"` + text + `"}}`,
		"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata:\n  a: '" + text + "'\n",
		"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata:\n  a: |\n    " + text + "\n",
	} {
		call(t, 0, pool("a", "")+manifest, "validate", "-f", "-")
	}
	_, stderr := call(t, 1, pool("a", "config: ["+text+"]"), "validate", "-f", "-")
	require.Contains(t, stderr, "150000 values")
}

func TestYAMLOutputEscapesADirectionOverride(t *testing.T) {
	stdout, _ := call(t, 0, strings.Replace(pool("a", ""), "{name: a}", `{name: a, annotations: {k: "x\u202ey"}}`, 1), "validate", "-f", "-", "-o", "yaml")
	require.NotContains(t, stdout, "\u202e")
	require.Equal(t, "x\u202ey", testenv.Decode[unstructured.Unstructured](t, stdout).GetAnnotations()["k"])
}

func TestImportSaysWhatIsWrong(t *testing.T) {
	nodePool := func(metadata, spec string) string {
		return fmt.Sprintf("{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {%s}, spec: {%s template: {spec: "+
			"{requirements: [], nodeClassRef: {group: g, kind: K, name: c}}}}}\n---\n", metadata, spec)
	}
	for cause, manifest := range map[string]string{
		"NodePool/a is also at":     nodePool("name: a", "") + nodePool("name: a", ""),
		"metadata.name: is missing": nodePool("", ""),
		"takes no quotes: write 1":  nodePool("name: a", `replicas: "1",`),
	} {
		_, stderr := call(t, 1, manifest, "import", "-f", "-")
		require.Contains(t, stderr, cause)
		require.NotContains(t, stderr, "accessor error")
	}
	kept := nodePool(`name: a, annotations: {helm.sh/resource-policy: keep, argocd.argoproj.io/sync-options: "Prune=false,ServerSideApply=true"}`, "")
	stdout, stderr := call(t, 0, kept, "import", "-f", "-")
	require.NotRegexp(t, "resource-policy|Prune", stdout)
	require.Contains(t, stdout, "ServerSideApply=true")
	require.Contains(t, stderr, "leaving out helm.sh/resource-policy")
}

func TestAFloodOfErrorsIsCutShort(t *testing.T) {
	taints := func(good, bad int) string {
		var entries []string
		for i := range good + bad {
			entries = append(entries, fmt.Sprintf(`{key: "k%s%d", effect: NoSchedule}`, strings.Repeat(" ", min(1, i/good)), i))
		}
		return ec2Pool("a", "", "taints: ["+strings.Join(entries, ", ")+"],")
	}
	_, stderr := call(t, 1, taints(1200, 9000), "validate", "-f", "-")
	require.Contains(t, stderr, "taints[1200].key")
	require.Contains(t, stderr, "only the first 1500 entries")

	_, stderr = call(t, 1, taints(1200, 1), "validate", "-f", "-")
	require.Contains(t, stderr, "taints[1200].key")
	require.NotContains(t, stderr, "only the first")
}

func TestYAMLOutputIsReadBackAsItWas(t *testing.T) {
	texts := []string{"\nx", "\u200f", " a\nb", "a\n b\n\n", "\ta", "yes", "1:30", "010", "=", "<<", "", "~", "a: b", "\ufeff", "\u2028", "\x7f", "1e3", "2026-01-01"}
	var out strings.Builder
	require.NoError(t, (&console{stdout: &out}).print("yaml", []map[string][]string{{"old": texts, "\nkey": texts}}))
	require.NotRegexp(t, `[^ -~\n]`, out.String())
	var byOldReader, byNewReader []map[string][]any
	require.NoError(t, yaml.Unmarshal([]byte(out.String()), &byOldReader))
	require.NoError(t, yamlv3.Unmarshal([]byte(out.String()), &byNewReader))
	require.Equal(t, byOldReader, byNewReader)
	for i, text := range texts {
		require.Equal(t, text, byOldReader[0]["\nkey"][i])
	}
}

func TestACommentFitsAndHasTheDisruptionsFirst(t *testing.T) {
	var report plan.Report
	for i := range 1000 {
		change := ssa.Change{Field: "metadata.annotations.a", New: []byte(strconv.Quote(strings.Repeat("x", 100*i)))}
		report.Entries = append(report.Entries, plan.Entry{Kind: "NodePool", Name: fmt.Sprint(i), Action: ssa.Configured, Changes: []ssa.Change{change}})
	}
	last := &report.Entries[999]
	last.Effects, last.Details = []plan.Effect{plan.RemovesNodes}, []plan.Detail{{Effect: plan.RemovesNodes, Count: 7, Summary: "removes all"}}
	comment := asMarkdown(report)
	require.LessOrEqual(t, len(comment), 65_536)
	require.Contains(t, comment[:400], "removes all")
	require.Contains(t, comment, "more lines do not fit")
}
