package sdk

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const module = "github.com/ironpool-dev/ironpool/"

func TestImportRules(t *testing.T) {
	bridges := []string{
		"pkg/karpenter",
		"pkg/rollout",
		"pkg/audit",
		"pkg/controllers/nodepool",
		"pkg/fakecluster/simulate",
		"pkg/plan",
		"internal/fleet/lint",
		"internal/fleet/status",
		"pkg/fastcache",
	}
	allowed := map[string][]string{
		"sigs.k8s.io/karpenter":          bridges,
		"github.com/awslabs/operatorpkg": bridges,
		"sigs.k8s.io/controller-runtime": append([]string{"pkg/baremetal/ctrlclient", "pkg/fastcache/slimcache"}, bridges...),
		"k8s.io/apiserver":               {"pkg/validation", "pkg/strictfake", "pkg/fakecluster", "pkg/fakecluster/shake", "pkg/fakecluster/simulate", "internal/fleet/lint", "pkg/plan"},
	}
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.Name}} {{.ImportPath}} {{join .Deps " "}}`, module+"...").Output()
	require.NoError(t, err)
	checked := 0
	for line := range strings.Lines(string(out)) {
		words := strings.Fields(line)
		path := strings.TrimPrefix(words[1], module)
		if words[0] == "main" || slices.Contains(strings.Split(path, "/"), "internal") {
			continue
		}
		checked++
		if path == "internal/fleet/lint" && slices.Contains(words, "testing") {
			t.Errorf("%s links testing", path)
		}
		for _, dependency := range words[2:] {
			for heavy, importers := range allowed {
				if strings.HasPrefix(dependency+"/", heavy+"/") && !slices.Contains(importers, path) {
					t.Errorf("%s reaches %s", path, dependency)
				}
			}
		}
	}
	require.Greater(t, checked, 20)
}

func TestImporterCanDefineKubeconfigFlag(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "run", "./testdata/ownflag", "-kubeconfig", "mine").CombinedOutput()
	require.NoError(t, err, "%s", out)
	require.Equal(t, "mine\n", string(out))
}
