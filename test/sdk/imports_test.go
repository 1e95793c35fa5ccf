package sdk

import (
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/ironpool-dev/ironpool/"

// part is one of those that docs/contributing/architecture.md shows.
type part string

const (
	apiTypes   part = "api"
	sdkPart    part = "the SDK"
	serverPart part = "the server"
	testKit    part = "the test kit"
	fleetPart  part = "the fleet tools"
	// outside is for programs and for what only tests use, which may import anything.
	outside part = "a program or a test's helper"
)

// folders gives each package the part of its nearest folder here. A new folder of pkg or internal must be added.
var folders = map[string]part{
	"api": apiTypes, "internal/kinds": apiTypes,

	".": sdkPart, "api/crds": sdkPart, "internal/kinds/allcrds": sdkPart, "applyconfiguration": sdkPart, "clientset": sdkPart, "informers": sdkPart, "listers": sdkPart,
	"pkg/nodepool": sdkPart, "pkg/baremetal": sdkPart, "pkg/karpenter": sdkPart, "pkg/osstream": sdkPart, "pkg/ownwrite": sdkPart, "pkg/manifest": sdkPart, "pkg/ssa": sdkPart,
	"pkg/operator": sdkPart, "internal/sdk": sdkPart, "internal/minor/index": sdkPart,

	"internal/server": serverPart, "internal/minor": serverPart,
	"pkg/fakecluster": testKit, "pkg/strictfake": testKit, "pkg/validation": testKit,
	"pkg/controllers": fleetPart, "pkg/plan": fleetPart, "pkg/rollout": fleetPart, "pkg/audit": fleetPart, "internal/fleet": fleetPart,
	"cmd": outside, "examples": outside, "hack": outside, "test": outside, "internal/testing": outside,
}

var mayImport = map[part][]part{
	apiTypes:   {apiTypes},
	sdkPart:    {apiTypes, sdkPart},
	serverPart: {apiTypes, sdkPart, serverPart},
	testKit:    {apiTypes, sdkPart, serverPart, testKit},
	fleetPart:  {apiTypes, sdkPart, serverPart, fleetPart},
	outside:    {apiTypes, sdkPart, serverPart, testKit, fleetPart, outside},
}

func partOf(t *testing.T, pkg string) part {
	t.Helper()
	for folder := pkg; ; folder = path.Dir(folder) {
		if found, isKnown := folders[folder]; isKnown {
			return found
		}
		require.NotEqual(t, ".", path.Dir(folder), "%s is in no part", pkg)
	}
}

// dependencies returns what each of our packages imports or, with the field Deps, links. Ours are named by their folders.
func dependencies(t *testing.T, field string) map[string][]string {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .`+field+` " "}}`, module+"...").Output()
	require.NoError(t, err)
	all := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		words := strings.Fields(line)
		all[folderOf(words[0])] = words[1:]
	}
	require.Greater(t, len(all), 20)
	return all
}

func folderOf(importPath string) string {
	return path.Clean(strings.TrimPrefix(importPath+"/", module))
}

func TestImportsRunOneWay(t *testing.T) {
	for pkg, imports := range dependencies(t, "Imports") {
		for _, imported := range imports {
			if strings.HasPrefix(imported+"/", module) {
				assert.Contains(t, mayImport[partOf(t, pkg)], partOf(t, folderOf(imported)), "%s imports %s", pkg, imported)
			}
		}
	}
}

func TestHeavyDependenciesStayWhereTheyAreNeeded(t *testing.T) {
	withKarpenter := []string{
		"pkg/karpenter", "pkg/rollout", "pkg/audit", "pkg/controllers/nodepool", "pkg/fakecluster/simulate", "pkg/plan",
	}
	allowed := map[string][]string{
		"sigs.k8s.io/karpenter":          withKarpenter,
		"github.com/awslabs/operatorpkg": withKarpenter,
		"sigs.k8s.io/controller-runtime": append([]string{"pkg/operator", "pkg/fakecluster/fakemanager"}, withKarpenter...),
		"k8s.io/apiserver":               {"pkg/validation", "pkg/strictfake", "pkg/fakecluster", "pkg/fakecluster/fakemanager", "pkg/fakecluster/shake", "pkg/fakecluster/simulate", "pkg/plan"},
	}
	all := dependencies(t, "Deps")
	assert.NotContains(t, all["pkg/plan"], "testing")
	for pkg, linked := range all {
		if partOf(t, pkg) == outside || slices.Contains(strings.Split(pkg, "/"), "internal") {
			continue
		}
		for heavy, importers := range allowed {
			reaches := slices.ContainsFunc(linked, func(dependency string) bool { return strings.HasPrefix(dependency+"/", heavy+"/") })
			assert.False(t, reaches && !slices.Contains(importers, pkg), "%s links %s", pkg, heavy)
		}
	}
}

func TestImporterCanDefineKubeconfigFlag(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "run", "./testdata/ownflag", "-kubeconfig", "mine").CombinedOutput()
	require.NoError(t, err, "%s", out)
	require.Equal(t, "mine\n", string(out))
}
