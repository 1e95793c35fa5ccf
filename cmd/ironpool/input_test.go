package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func folderWith(t *testing.T, files map[string]string) string {
	t.Helper()
	folder := t.TempDir()
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	return folder
}

func TestRealRepository(t *testing.T) {
	const patch = "apiVersion: karpenter.hypershift.openshift.io/v1beta1\nkind: OpenshiftNodePool\nmetadata: {name: a}\nspec: {weight: 9}\n"
	folder := folderWith(t, map[string]string{
		"base/kustomization.yaml":   "resources: [pool.yaml]\n",
		"base/pool.yaml":            pool("a", ""),
		"prod/kustomization.yaml":   "resources: [../base]\npatches: [{path: weight.yaml}]\n",
		"prod/weight.yaml":          patch,
		"chart/Chart.yaml":          "apiVersion: v2\nname: pools\n",
		"chart/values.yaml":         "class:\n  kind: OpenshiftEC2NodeClass\n",
		"chart/templates/pool.yaml": "apiVersion: karpenter.sh/v1\nkind: NodePool\nmetadata:\n  labels:\n    {{- include \"labels\" . }}\n",
		"renovate.json":             `{"extends": ["config:base"]}`,
	})
	require.NoError(t, os.Symlink(folderWith(t, map[string]string{"b.yaml": pool("b", "")}), filepath.Join(folder, "linked")))
	require.NoError(t, os.Symlink(folder, filepath.Join(folder, "loop")))

	_, stderr := call(t, 1, "", "validate", "-f", folder)
	require.Contains(t, stderr, "templates/pool.yaml:5: this is an unrendered Helm or Terraform template")
	stdout, stderr := call(t, 0, "", "validate", "-f", folder, "--exclude", "templates")
	require.Equal(t, "OpenshiftNodePool/b valid\nOpenshiftNodePool/a valid\n", stdout)
	require.Equal(t, 4, strings.Count(stderr, "skipping"), stderr)
	stdout, _ = call(t, 0, "", "validate", "-f", filepath.Join(folder, "prod"), "-o", "yaml")
	require.Contains(t, stdout, "weight: 9")

	for _, typo := range [][2]string{
		{"kind: Open", "Kind: Open"},
		{"kind: OpenshiftNodePool", "kind: OpenshiftNodePol"},
		{"apiVersion", "apiVerson"},
		{"spec:\n", "spec: [\n"},
	} {
		mistyped := strings.Replace(pool("c", ""), typo[0], typo[1], 1)
		call(t, 1, "", "validate", "-f", folderWith(t, map[string]string{"good.yaml": pool("a", ""), "bad.yaml": mistyped}))
	}
}

func TestStrictAndReport(t *testing.T) {
	open := pool("a", "disruption: {budgets: []}")
	call(t, 0, open, "validate", "-f", "-")
	stdout, _ := call(t, 1, open, "validate", "-f", "-", "--strict", "--report", "json")
	var report []finding
	require.NoError(t, json.Unmarshal([]byte(stdout), &report))
	require.Equal(t, []finding{{"warning", "<stdin>", 6, "spec.disruption.budgets", report[0].Message}}, report)
}

// repeated is a stream that never ends.
type repeated string

func (r repeated) Read(into []byte) (n int, _ error) {
	for n+len(r) <= len(into) {
		n += copy(into[n:], r)
	}
	return n, nil
}

func TestInputThatNeverEnds(t *testing.T) {
	silent, writer := io.Pipe()
	defer func() { require.NoError(t, writer.Close()) }()
	for _, c := range []struct {
		stdin         io.Reader
		timeout, want string
	}{
		{silent, "1ms", "read the input: context deadline exceeded (--timeout 1ms ran out)"},
		{repeated("a: b\n---\n"), "0", "the input as a whole is over the limit"},
	} {
		var output strings.Builder
		args := []string{"apply", "-f", "-", "--timeout", c.timeout}
		require.Equal(t, 1, run(t.Context(), args, c.stdin, &console{stdout: &output, stderr: &output}))
		require.Contains(t, output.String(), c.want)
	}
}

func nodePool(metadata, spec string) string {
	return fmt.Sprintf(
		"---\n{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {%s}, spec: {%s template: {metadata: {labels: {team: }},\n"+
			"  spec: {requirements: [], nodeClassRef: {group: g, kind: K, name: c}}}}}\n",
		metadata,
		spec,
	)
}

func TestImportChoosesAndCleans(t *testing.T) {
	const tracked = "name: a, labels: {tier: x, app.kubernetes.io/instance: app}, annotations: {meta.helm.sh/release-name: r}"
	both := nodePool(tracked, "limits: {cpu: , memory: 8Gi},") + nodePool("name: b", "")
	for _, choice := range [][]string{{"a"}, {"-l", "tier=x"}} {
		stdout, stderr := call(t, 0, both, append([]string{"import", "-f", "-"}, choice...)...)
		require.NotRegexp(t, `name: b|team|cpu|helm|instance`, stdout)
		require.Contains(t, stderr, "leaving out app.kubernetes.io/instance, meta.helm.sh/release-name")
		call(t, 0, stdout, "validate", "-f", "-")
	}
	_, stderr := call(t, 1, both, "import", "-f", "-", "a", "c")
	require.Contains(t, stderr, `no NodePool ["c"]`)
	_, stderr = call(t, 1, nodePool("generateName: a-", ""), "import", "-f", "-")
	require.Contains(t, stderr, "adopts its NodePool by name")
}
