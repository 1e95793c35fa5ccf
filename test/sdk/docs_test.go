package sdk

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
)

func pages(t *testing.T) []string {
	return append(testenv.Must(filepath.Glob("../../docs/*/*.md"))(t), "../../README.md", "../../CHANGELOG.md")
}

// snippetImports are what a snippet that is not a whole file may use, by the name that it uses.
var snippetImports = map[string]string{
	"context": "context", "errors": "errors", "fmt": "fmt", "log": "log", "os": "os", "testing": "testing", "time": "time",
	"metav1": "k8s.io/apimachinery/pkg/apis/meta/v1", "apierrors": "k8s.io/apimachinery/pkg/api/errors",
	"rest": "k8s.io/client-go/rest", "cache": "k8s.io/client-go/tools/cache",
	"karpenterv1beta1": module + "api/karpenter/v1beta1", "osacv1alpha1": module + "api/osac/v1alpha1",
	"karpenterac": module + "applyconfiguration/karpenter/v1beta1", "osacac": module + "applyconfiguration/osac/v1alpha1",
	"client": "sigs.k8s.io/controller-runtime/pkg/client", "controllerutil": "sigs.k8s.io/controller-runtime/pkg/controller/controllerutil",
	"simulate": module + "pkg/fakecluster/simulate", "controller": module + "pkg/controllers/nodepool", "runtime": "k8s.io/apimachinery/pkg/runtime",
	"ironpool": strings.TrimSuffix(module, "/"), "ctrl": "sigs.k8s.io/controller-runtime",
	"shake": module + "pkg/fakecluster/shake", "http": "net/http", "webhook": "sigs.k8s.io/controller-runtime/pkg/webhook",
	"envtest": "sigs.k8s.io/controller-runtime/pkg/envtest", "fakemanager": module + "pkg/fakecluster/fakemanager", "corev1": "k8s.io/api/core/v1",
	"versioned": module + "clientset/versioned", "externalversions": module + "informers/externalversions",
}

func asFile(snippet string) string {
	if strings.HasPrefix(snippet, "package ") {
		return snippet
	}
	file := "package snippet\n"
	for _, match := range regexp.MustCompile(`\b(\w+)\.[A-Z]`).FindAllStringSubmatch(snippet, -1) {
		path := snippetImports[match[1]]
		if _, err := os.Stat("../../pkg/" + match[1]); err == nil {
			path = module + "pkg/" + match[1]
		}
		if line := fmt.Sprintf("import %s %q\n", match[1], path); path != "" && !strings.Contains(file, line) {
			file += line
		}
	}
	return file + snippet
}

func TestEveryGoSnippetCompiles(t *testing.T) {
	dir, overlay, args := t.TempDir(), map[string]string{}, []string{"build", "-overlay"}
	args = append(args, filepath.Join(dir, "overlay.json"))
	for _, page := range pages(t) {
		for i, match := range regexp.MustCompile("(?s)```go\n(.*?)```").FindAllSubmatch(testenv.Must(os.ReadFile(page))(t), -1) {
			name := fmt.Sprint(strings.TrimSuffix(filepath.Base(page), ".md"), i)
			name = strings.Trim(filepath.Base(filepath.Dir(page)), ".") + name
			source := filepath.Join(dir, name+".go")
			require.NoError(t, os.WriteFile(source, []byte(asFile(string(match[1]))), 0o600))
			overlay[testenv.Must(filepath.Abs("testdata/"+name+"/snippet.go"))(t)] = source
			args = append(args, "./testdata/"+name)
		}
	}
	require.NotEmpty(t, overlay)
	require.NoError(t, os.WriteFile(args[2], testenv.Must(json.Marshal(struct{ Replace map[string]string }{overlay}))(t), 0o600))
	out, err := exec.CommandContext(t.Context(), "go", args...).CombinedOutput()
	require.NoError(t, err, "%s", out)
}

// anchorsOf returns those that a page's headings get.
func anchorsOf(page []byte) (anchors []string) {
	for _, match := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllSubmatch(page, -1) {
		words := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(string(match[1])), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	for _, page := range pages(t) {
		for _, link := range regexp.MustCompile(`\]\(([\w./-]*)#?([\w-]*)\)`).FindAllStringSubmatch(string(testenv.Must(os.ReadFile(page))(t)), -1) {
			target, anchor := filepath.Join(filepath.Dir(page), cmp.Or(link[1], filepath.Base(page))), link[2]
			_, err := os.Stat(target)
			require.NoError(t, err, page)
			if anchor != "" {
				assert.Contains(t, anchorsOf(testenv.Must(os.ReadFile(target))(t)), anchor, page)
			}
		}
	}
}
