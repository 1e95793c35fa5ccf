package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ironpool-dev/ironpool/internal/testing/programs"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
)

// blocksOf returns a page's code blocks of one language, also those that are indented in a list.
func blocksOf(t *testing.T, page, language string) (blocks []string) {
	fenced := regexp.MustCompile("(?s)```" + language + "\n(.*?)```")
	for _, match := range fenced.FindAllSubmatch(testenv.Must(os.ReadFile(page))(t), -1) {
		blocks = append(blocks, string(match[1]))
	}
	return blocks
}

func TestTheManualsManifestsAreValid(t *testing.T) {
	var manifests []string
	for _, page := range testenv.Must(filepath.Glob("../../docs/*/*.md"))(t) {
		manifests = append(manifests, blocksOf(t, page, "yaml")...)
	}
	require.GreaterOrEqual(t, len(manifests), 3)
	call(t, 0, strings.Join(manifests, "---\n"), "validate", "--strict", "-f", "-")
}

// withAFleet is what a page other than the first takes for granted: a repository whose NodePool runs on a cluster.
const withAFleet = `git checkout -q . && rm fleet/*.old && cp -r fleet nodepools
export KUBECONFIG=$PWD/fake.kubeconfig
ironpool fake-cluster --karpenter --kubeconfig-out "$KUBECONFIG" &
until [ -e "$KUBECONFIG" ]; do sleep 0.1; done
ironpool apply -f fleet/
`

func TestTheManualsShellBlocksRun(t *testing.T) {
	t.Parallel()
	const firstPage = "../../docs/fleet/README.md"
	program := testenv.Must(programs.Build(t.Context(), "cmd/ironpool"))(t)
	expectsAnExit := regexp.MustCompile(`(?m)^(.*?) +# exits with (\d).*$`)
	for _, page := range testenv.Must(filepath.Glob("../../docs/*/*.md"))(t) {
		script := strings.Join(blocksOf(t, page, "sh"), "")
		if script == "" {
			continue
		}
		if page != firstPage {
			script = blocksOf(t, firstPage, "sh")[0] + withAFleet + script
		}
		script = expectsAnExit.ReplaceAllString(script, `code=0; $1 || code=$$?; [ $$code = $2 ]`)
		t.Run(strings.TrimPrefix(page, "../../docs/"), func(t *testing.T) {
			t.Parallel()
			shell := exec.CommandContext(t.Context(), "bash", "-exo", "pipefail", "-c", "trap 'jobs -p | xargs -r kill; wait' EXIT\n"+script)
			shell.Dir = t.TempDir()
			shell.Env = []string{
				"PATH=" + filepath.Dir(program) + ":" + os.Getenv("PATH"), "HOME=" + t.TempDir(),
				"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.test", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.test",
			}
			out, err := shell.CombinedOutput()
			require.NoError(t, err, "%s", out)
			t.Logf("%s", out)
		})
	}
}
