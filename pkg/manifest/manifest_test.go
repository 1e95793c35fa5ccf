package manifest_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
)

const (
	header = "apiVersion: karpenter.hypershift.openshift.io/v1beta1\nkind: OpenshiftNodePool\n"
	body   = "metadata:\n  name: p\n  annotations: {a: é/😀}\nspec:\n  disruption:\n    budgets: []\n"
	clean  = header + body
	asJSON = `{"apiVersion": "karpenter.hypershift.openshift.io/v1beta1", "kind": "OpenshiftNodePool",` + "\n\t" +
		`"metadata": {"name": "p", "annotations": {"a": "\u00e9\/\ud83d\ude00"}}, "spec": {"disruption": {"budgets": []}}}`
)

func read(text string) ([]manifest.Document, error) {
	return manifest.Read("f", strings.NewReader(text))
}

func item(text string) string {
	return "- " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n  ") + "\n"
}

func ExampleRead() {
	_, err := manifest.Read("pool.yaml", strings.NewReader(`apiVersion: karpenter.hypershift.openshift.io/v1beta1
kind: OpenshiftNodePool
spec:
  disruption:
    expireAfter: Never`))
	fmt.Println(err)
	// Output: pool.yaml:5: spec.disruption.expireAfter: unknown field
}

func variants(t testing.TB) map[string]string {
	two := clean + "---\n" + clean
	utf16 := func(order unicode.Endianness) string {
		return testenv.Must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(two, "\n", "\r\n")))(t)
	}
	const serverFields = "  uid: u\n  resourceVersion: \"4\"\n  generation: 2\n  creationTimestamp: \"2026-01-01T00:00:00Z\"\n" +
		"  managedFields: [{manager: m}]\n  annotations: {kubectl.kubernetes.io/last-applied-configuration: x, "
	exported := header + strings.Replace(body, "  annotations: {", serverFields, 1) + "status: {nodes: 1}\n"
	return map[string]string{
		"comments and empty documents": "%YAML 1.1\n# a\n---\n--- # b\n" + clean + "...\n---\n\n" + clean + "---",
		"byte order marks":             "\uFEFF" + clean + "\uFEFF---\n" + clean,
		"CRLF":                         strings.ReplaceAll(two, "\n", "\r\n"),
		"UTF-16LE":                     utf16(unicode.LittleEndian),
		"UTF-16BE":                     utf16(unicode.BigEndian),
		"JSON stream":                  asJSON + asJSON + "\n",
		"JSON files joined":            "\uFEFF" + asJSON + "\n\uFEFF" + asJSON + "\n\uFEFF{\"kind\": \"List\"}\n",
		"JSON and YAML":                asJSON + "\n---\n" + clean,
		"JSON List":                    `{"apiVersion":"v1","kind":"List","items":[` + asJSON + "," + asJSON + "]}",
		"typed list":                   strings.Replace(header, "Pool", "PoolList", 1) + "items:\n" + item(body) + item(clean),
		"anchors":                      "kind: List\nitems:\n" + item("&pool\n"+clean) + "- {<<: *pool, kind: OpenshiftNodePool}\n",
		"kubectl get": "apiVersion: v1\nitems:\n" + item(exported) + item(exported) +
			"kind: List\nmetadata:\n  resourceVersion: \"\"\n",
	}
}

func TestEveryWayOfSavingGivesTheCleanResult(t *testing.T) {
	want := testenv.Must(read(clean))(t)[0].Object
	require.Equal(t, map[string]any{"disruption": map[string]any{"budgets": []any{}}}, want.Object["spec"])
	for name, text := range variants(t) {
		documents, err := read(text)
		require.NoError(t, err, name)
		require.Len(t, documents, 2, name)
		require.Equal(t, want, documents[0].Object, name)
		require.Equal(t, want, documents[1].Object, name)
	}
}

func TestErrorsHaveFileLineAndField(t *testing.T) {
	for text, want := range map[string]string{
		clean + "---\n" + clean + "  Weight: 1\n":                        "f:18: spec.Weight: unknown field",
		clean + "  disruption: {}\n  nonsense: 1\n":                      "f:9: spec.disruption: duplicate field\nf:10: spec.nonsense: unknown field",
		clean + "  config:\n  - name: a\n  - nome: b\n":                  "f:11: spec.config[1].nome: unknown field",
		header + "metadata:\n  lables: {}\n":                             "f:4: metadata.lables: unknown field",
		"\n" + strings.Replace(asJSON, `"name"`, `"name":"q","name"`, 1): "f:3: metadata.name: duplicate field",
		"kind: List\nitems:\n" + item(clean) + item(clean+"extra: 1"):    "f:19: extra: unknown field",
		strings.Replace(clean, "kind", "Kind", 1):                        "f:2: Kind: unknown field: write kind",
		strings.Replace(clean, "v1beta1", "v1", 1):                       "f:1: apiVersion: OpenshiftNodePool is in karpenter.hypershift.openshift.io/v1beta1",
		clean + "  limits:\n    cpu:\n":                                  "f:10: spec.limits.cpu: has no value: give it one, or remove it",
		header + "metadata:\n  labels:\n    a.b/c:\n":                    "f:5: metadata.labels.a.b/c: has no value: give it one, or remove it",
		"kind: List\nItems: []":                                          "f:2: Items: unknown field in a list",
		clean + "---\na: b\nc: d: e":                                     "f:11: mapping values are not allowed in this context",
		"k\x00:\x00":                                                     "f:1: the text looks like UTF-16 with no byte order mark: save it as UTF-8",
		"\x00k\x00:":                                                     "f:1: the text looks like UTF-16 with no byte order mark: save it as UTF-8",
		"# c\n- 1":                                                       "f:2: expected an object with apiVersion and kind",
		clean + "# caf\xe9":                                              "f:9: the text is neither UTF-8 nor UTF-16",
	} {
		_, err := read(text)
		require.EqualError(t, err, want)
	}
}

func TestSyntaxErrorsNameTheLikelyCause(t *testing.T) {
	for text, want := range map[string]string{
		"```yaml\n" + clean + "```\n":                            "f:1: this is a Markdown code fence",
		strings.Replace(clean, "  name", "\tname", 1):            "f:4: this line is indented with a tab",
		strings.Replace(clean, "Version: ", "Version:\u00a0", 1): "f:1: this line has a no-break space",
		"a: |\n  all:\n  \tmake\nb: 1\nc: d: e":                  "f:5: mapping values",
	} {
		_, err := read(text)
		require.ErrorContains(t, err, want)
	}
}

func TestPaths(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"a.yaml": clean, "sub/b.JSON": asJSON, "notes.txt": "[", ".git/c.yaml": "[", ".#a.yaml": "[", "empty/x": ""} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	var files []string
	for _, document := range testenv.Must(manifest.ReadPaths(strings.NewReader(clean), dir, "-"))(t) {
		files = append(files, strings.TrimPrefix(document.File, dir))
	}
	require.Equal(t, []string{"/a.yaml", "/sub/b.JSON", "<stdin>"}, files)
	_, err := manifest.ReadPaths(nil, dir+"/missing", dir+"/empty")
	require.ErrorIs(t, err, os.ErrNotExist)
	require.ErrorContains(t, err, "the folder has no .yaml")
}

type endless struct{}

func (endless) Read(data []byte) (int, error) { return copy(data, strings.Repeat("x", len(data))), nil }

func TestBombsAreRefusedInBoundedMemory(t *testing.T) {
	laughs := "a0: &a0 x\n"
	for i := range 30 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", i+1, i)
	}
	for cause, in := range map[string]io.Reader{
		"over 3 MiB":       endless{},
		"is over 3 MiB":    strings.NewReader("a: " + strings.Repeat("x", 3<<20)),
		"aliases":          strings.NewReader(laughs),
		"are expanded":     strings.NewReader("a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 1000) + "]"),
		"refers to itself": strings.NewReader("a: &a [*a]"),
		"nested over":      strings.NewReader(strings.Repeat(`{"a":`, 5000) + "1" + strings.Repeat("}", 5000)),
		"max depth":        strings.NewReader(strings.Repeat("[", 100_000)),
		"150000 values":    strings.NewReader("a: [" + strings.Repeat("1,", 1<<20) + "]"),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := manifest.Read("f", in)
		runtime.ReadMemStats(&after)
		require.ErrorContains(t, err, cause)
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(200<<20), cause)
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range variants(f) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		documents, err := read(text)
		if err != nil {
			var faults manifest.Errors
			require.True(t, errors.As(err, &faults))
			require.Positive(t, faults[0].Line)
			return
		}
		for _, document := range documents {
			again := testenv.Must(read(string(testenv.Must(document.Object.MarshalJSON())(t))))(t)
			require.JSONEq(t, string(testenv.Must(document.Object.MarshalJSON())(t)), string(testenv.Must(again[0].Object.MarshalJSON())(t)))
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for _, count := range []int{1000, 10000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			text := strings.Repeat(clean+"---\n", count)
			for b.Loop() {
				require.Len(b, testenv.Must(read(text))(b), count)
			}
		})
	}
}

func TestADocumentThatKubectlWouldDropIsRefused(t *testing.T) {
	withReturns := func(text string) string { return strings.ReplaceAll(text, "\n", "\r") }
	for _, text := range []string{withReturns(clean + "---\n" + clean), withReturns(clean+"---\n# a\n---\n") + clean, clean + "...\n" + clean} {
		documents, err := read(text)
		require.ErrorContains(t, err, "kubectl and kustomize do not read this document")
		require.Empty(t, documents)
	}
	one := testenv.Must(read(withReturns("# a\n---\n" + clean + "---\n")))(t)
	require.Equal(t, testenv.Must(read(clean))(t)[0].Object, one[0].Object)
}

func TestAHugeQuantityIsRefusedUnparsed(t *testing.T) {
	const pool = "{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: p}, spec: {limits: {cpu: %q}}}"
	for quantity, isRefused := range map[string]bool{strings.Repeat("9", 1_000_000) + "Gi": true, "1e999999999": true, strings.Repeat("9", 100): false, "1e3": false} {
		_, err := manifest.Read("pool.yaml", strings.NewReader(fmt.Sprintf(pool, quantity)))
		if !isRefused {
			require.NoError(t, err)
			continue
		}
		require.EqualError(t, err, "pool.yaml:1: spec.limits.cpu: the number is over the limit of 100 digits, or of 3 in its exponent")
	}
}
