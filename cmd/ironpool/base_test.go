package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
)

// checkout is a git repository whose folder fleet has the manifests.
type checkout struct {
	*testing.T
	root string
}

// newCheckout commits some files to main, and starts a branch.
func newCheckout(t *testing.T, files map[string]string) checkout {
	c := checkout{t, t.TempDir()}
	c.git("init", "-q", "-b", "main")
	c.commit(files)
	c.git("checkout", "-qb", "change")
	return c
}

func (c checkout) fleet() string { return filepath.Join(c.root, "fleet") }

func (c checkout) git(args ...string) {
	c.Helper()
	args = append([]string{"-C", c.root, "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"}, args...)
	out, err := exec.CommandContext(c.Context(), "git", args...).CombinedOutput()
	require.NoError(c, err, "%s", out)
}

// write removes a file whose text is "".
func (c checkout) write(files map[string]string) {
	for name, text := range files {
		path := filepath.Join(c.fleet(), name)
		require.NoError(c, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.RemoveAll(path)))
		if text != "" {
			require.NoError(c, os.WriteFile(path, []byte(text), 0o600))
		}
	}
}

func (c checkout) commit(files map[string]string) {
	c.write(files)
	c.git("add", "--all")
	c.git("commit", "-qm", "edit", "--allow-empty")
}

// offline plans the folder, and returns all that it prints.
func (c checkout) offline(exitCode int, more ...string) string {
	c.Helper()
	stdout, stderr := call(c.T, exitCode, "", append([]string{"plan", "--offline", "-f", c.fleet()}, more...)...)
	return stdout + stderr
}

func TestTheBaseComesFromGit(t *testing.T) {
	const removesA = "removes every node of a,"
	c := newCheckout(t, map[string]string{"a.yaml": pool("a", ""), "b.yaml": pool("b", ""), "../.gitattributes": "* export-ignore"})
	c.offline(0)
	c.write(map[string]string{"a.yaml": ""})
	require.Contains(t, c.offline(3), removesA, "before it is committed")
	c.commit(nil)
	c.commit(map[string]string{"b.yaml": pool("b", "weight: 1")})
	require.Contains(t, c.offline(3), removesA, "two commits later")
	c.offline(0, "--base", "HEAD^")

	c.git("checkout", "-q", "main")
	c.commit(map[string]string{"c.yaml": pool("c", "")})
	c.git("checkout", "-q", "change")
	require.NotContains(t, c.offline(3), "/c", "main has moved on")
	t.Chdir(c.fleet())
	stdout, _ := call(t, 3, "", "plan", "--offline", "-f", ".")
	require.Contains(t, stdout, removesA)

	c.git("checkout", "-q", "main")
	c.git("merge", "-q", "--no-ff", "--no-edit", "change")
	require.Contains(t, c.offline(3), removesA, "after the merge")
	c.write(map[string]string{"b.yaml": pool("b", "weight: 2")})
	require.NotContains(t, c.offline(0), removesA, "an edit on main is the change")

	shallow := checkout{t, t.TempDir()}
	for _, branch := range []string{"main", "change"} {
		require.NoError(t, os.RemoveAll(shallow.root))
		c.git("clone", "-q", "--depth", "1", "--branch", branch, "file://"+c.root, shallow.root)
		require.Contains(t, shallow.offline(1), "fetch-depth: 0")
	}
	require.Contains(t, c.offline(1, "--base", "mistyped"), "neither a path nor a revision")
	require.Contains(t, c.offline(1, "--base", os.DevNull), "has no object")

	t.Chdir(c.root)
	require.NoError(t, os.RemoveAll(c.fleet()))
	require.Contains(t, c.offline(3), "--allow pool/b --allow pool/c", "the whole folder has gone")
	c.offline(0, "--allow", "pool/b", "--allow", "OpenshiftNodePool/c")
	c.offline(0, "--fail-on", "none")
}

func TestAKustomizationIsBuiltOnBothSides(t *testing.T) {
	const overlay = "resources: [../base]\n"
	c := newCheckout(t, map[string]string{
		"base/kustomization.yaml": "resources: [a.yaml, b.yaml]", "base/a.yaml": pool("a", ""), "base/b.yaml": pool("b", ""), "prod/kustomization.yaml": overlay,
	})
	const patch = `patches: [{target: {name: a}, patch: '[{"op": "add", "path": "/spec/template/spec/expireAfter", "value": "1h"}]'}]`
	for _, edit := range []struct{ file, text, want string }{
		{"prod/kustomization.yaml", overlay + "nameSuffix: -new", "removes every node of a"},
		{"prod/kustomization.yaml", overlay + patch, "replaces every node of a, 10% at a time"},
		{"base/kustomization.yaml", "resources: [a.yaml]", "removes every node of b"},
	} {
		c.write(map[string]string{edit.file: edit.text})
		require.Contains(t, c.offline(3), edit.want)
		stdout, _ := call(t, 3, "", "plan", "--offline", "-f", filepath.Join(c.fleet(), "prod"))
		require.Contains(t, stdout, edit.want)
		c.git("checkout", "--", ".")
	}
}

func TestFilesThatGitDoesNotHave(t *testing.T) {
	c := newCheckout(t, map[string]string{"a.yaml": pool("a", ""), "b.yaml": pool("b", ""), ".gitignore": "rendered*"})
	c.write(map[string]string{"rendered.yaml": pool("rendered", "")})
	c.commit(map[string]string{"new.yaml": pool("new", "")})
	c.offline(3)
	c.offline(0, "--allow", "pool/rendered")
	c.write(map[string]string{"rendered.yaml": "", "rendered/kustomization.yaml": "resources: [r.yaml]", "rendered/r.yaml": pool("built", "")})
	require.Contains(t, c.offline(3), "--allow pool/built")

	c.git("checkout", "-q", "main")
	c.commit(map[string]string{"b.yaml": ""})
	require.Contains(t, c.offline(3), "removes every node of b,", "an ignored file is no uncommitted edit")
}

func TestASubmoduleHasABaseToo(t *testing.T) {
	shared := newCheckout(t, map[string]string{"a.yaml": pool("a", ""), "b.yaml": pool("b", "")})
	c := newCheckout(t, map[string]string{"own.yaml": pool("own", "")})
	c.git("checkout", "-q", "main")
	c.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", shared.root, "fleet/shared")
	c.commit(nil)
	c.git("checkout", "-qb", "bump")
	require.NotContains(t, c.offline(0), "created")

	checkout{t, filepath.Join(c.fleet(), "shared")}.commit(map[string]string{"b.yaml": ""})
	c.commit(nil)
	require.Contains(t, c.offline(3), "removes every node of b,")
	inside := checkout{t, filepath.Join(c.fleet(), "shared")}
	inside.commit(map[string]string{"a.yaml": pool("a", "weight: 1")})
	inside.git("checkout", "-q", "--detach")
	c.commit(nil)
	require.Contains(t, inside.offline(3), "removes every node of b,", "the pin has moved by two commits")

	c.git("submodule", "deinit", "--force", "--all")
	require.Contains(t, c.offline(1), "the submodule fleet/shared has changed")
	c.offline(0, "--base", "HEAD")
	c.offline(0, "--exclude", "shared")
}

func TestALinkThatLeadsOutOfTheBase(t *testing.T) {
	c := newCheckout(t, map[string]string{"a.yaml": pool("a", ""), "../linked.yaml": pool("linked", "")})
	c.git("checkout", "-q", "main")
	require.NoError(t, os.Symlink(filepath.Join(c.root, "linked.yaml"), filepath.Join(c.fleet(), "link.yaml")))
	c.commit(nil)
	c.commit(map[string]string{"a.yaml": ""})
	printed := c.offline(3)
	require.Contains(t, printed, "removes every node of a,")
	require.Contains(t, printed, "--allow pool/linked")

	c.write(map[string]string{"../notes.txt": "not a manifest"})
	require.Contains(t, c.offline(3), "removes every node of a,", "the link is no uncommitted edit")
	c.write(map[string]string{"new.yaml": pool("new", "")})
	require.NotContains(t, c.offline(3), "removes every node of a,", "an edit on main is the change")
}

func TestASubmoduleThatIsNotActiveIsNoEdit(t *testing.T) {
	shared := newCheckout(t, map[string]string{"shared.yaml": pool("shared", "")})
	c := newCheckout(t, map[string]string{"a.yaml": pool("a", "")})
	c.git("checkout", "-q", "main")
	c.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", shared.root, "fleet/shared")
	c.commit(nil)
	c.commit(map[string]string{"a.yaml": ""})
	c.git("config", "submodule.fleet/shared.active", "false")
	c.write(map[string]string{"../notes.txt": "not a manifest"})
	require.Contains(t, c.offline(3), "removes every node of a,")
}

func TestTheOrderOfTheInputIsNoEdit(t *testing.T) {
	c := newCheckout(t, map[string]string{
		"x/kustomization.yaml": "resources: [a.yaml]", "x/a.yaml": pool("a", "") + pool("b", ""),
		"y/kustomization.yaml": "resources: [c.yaml]", "y/c.yaml": pool("c", ""),
	})
	c.git("checkout", "-q", "main")
	c.commit(map[string]string{"x/a.yaml": pool("a", "")})
	_, stderr := call(t, 3, "", "plan", "--offline", "-f", filepath.Join(c.fleet(), "x"), "-k", filepath.Join(c.fleet(), "y"))
	require.Contains(t, stderr, "the commit before HEAD")
}

func TestAClassHasNoNamespaceOffline(t *testing.T) {
	class := func(userData string) string {
		return "{apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {name: c}, spec: {userData: " + userData + "}}"
	}
	c := newCheckout(t, map[string]string{"kustomization.yaml": "resources: [c.yaml]", "c.yaml": class("old") + "\n---\n" + nodePool("name: p", "")})
	c.write(map[string]string{"kustomization.yaml": "{namespace: karpenter, resources: [c.yaml]}"})
	c.offline(0)
	c.write(map[string]string{"c.yaml": class("new") + "\n---\n" + nodePool("name: p", "")})
	require.Contains(t, c.offline(3), "spec.userData")
}

func TestWithNoKubeconfigPlanNamesOffline(t *testing.T) {
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "none"))
	_, stderr := call(t, 1, pool("a", ""), "plan", "-f", "-")
	require.Contains(t, stderr, "add --offline")
	_, stderr = call(t, 1, pool("a", ""), "plan", "-f", "-", "--offline")
	require.Contains(t, stderr, "give --base")
}

func TestAnOfflinePlanOfTheProvidersExample(t *testing.T) {
	example := string(testenv.Must(os.ReadFile(testenv.Upstream(t, "nodepools/general-purpose.yaml")))(t))
	c := newCheckout(t, map[string]string{"nodes.yaml": example})
	const spec = "spec:\n  template:"
	disruption := func(text string) string { return "spec:\n  disruption: {" + text + "}\n  template:" }
	for _, edit := range []struct{ old, text, want string }{
		{"  subnetSelectorTerms:\n", "  subnetSelectorTerms:\n    - id: subnet-0123\n", ""},
		{`["c", "m", "r"]`, `["r", "m", "c", "t"]`, ""},
		{"      nodeClassRef:", "      expireAfter: 43200m\n      nodeClassRef:", ""},
		{spec, disruption("consolidateAfter: Never"), ""},
		{"  role:", "  amiFamily: AL2023\n  ipPrefixCount: 1\n  role:", ""},
		{"al2023@latest", "al2023@v20260101", "may replace every node of general-purpose, 10% at a time"},
		{"  role:", "  tags: {team: blue}\n  role:", ": replaces every node of general-purpose, 10% at a time (spec.tags)"},
		{`["c", "m", "r"]`, `["c", "m"]`, "may replace the nodes of general-purpose that the requirements no longer allow"},
		{"name: general-purpose", "name: renamed", "removes every node of general-purpose"},
		{"metadata:\n  name: default", "metadata:\n  name: renamed", "pool/general-purpose cannot do without it"},
	} {
		require.Contains(t, example, edit.old)
		c.write(map[string]string{"nodes.yaml": strings.Replace(example, edit.old, edit.text, 1)})
		if edit.want == "" {
			c.offline(0)
		} else {
			require.Contains(t, c.offline(3), edit.want)
		}
	}

	for before, want := range map[string]string{
		"consolidateAfter: Never":                                           "may remove nodes",
		"consolidateAfter: 720h":                                            "may remove nodes",
		"consolidateAfter: 0s, consolidationPolicy: WhenEmpty":              "may remove nodes",
		`consolidateAfter: 0s, budgets: [{nodes: "0", reasons: [Drifted]}]`: "have been held until now",
	} {
		c.commit(map[string]string{"nodes.yaml": strings.Replace(example, spec, disruption(before), 1)})
		c.write(map[string]string{"nodes.yaml": example})
		require.Contains(t, c.offline(3, "--base", "HEAD"), want)
	}
}

func TestAPlainNodePoolGetsTheChecksOfAPool(t *testing.T) {
	for _, file := range testenv.Must(filepath.Glob(testenv.Upstream(t, "nodepools/*.yaml")))(t) {
		_, stderr := call(t, 0, "", "validate", "--strict", "-f", file)
		require.Contains(t, stderr, "did not check EC2NodeClass/")
	}
	for spec, want := range map[string]string{
		`disruption: {consolidateAfter: 0s, budgets: [{nodes: "1", schedule: "0 25 * * *", duration: 1h}]},`: "Karpenter cannot parse it",
		"disruption: {consolidateAfter: 0s, budgets: []},":                                                   "the list is empty",
		"taints: [{key: a, effect: NoSchedule}],":                                                            "spec.taints: its CRD has no such field",
		"limits: {memory: 1000m},":                                                                           "none can start",
	} {
		_, stderr := call(t, 1, nodePool("name: a", spec), "validate", "--strict", "-f", "-")
		require.Contains(t, stderr, want)
	}
	_, stderr := call(t, 1, nodePool("name: a, annotations: {helm.sh/hook: pre-upgrade}", ""), "validate", "--strict", "-f", "-")
	require.Contains(t, stderr, "runs it as a hook")
}
