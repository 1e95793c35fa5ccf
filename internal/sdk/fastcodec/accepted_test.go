package fastcodec_test

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/validation"
)

// oddValues are what a schema may accept and a Go type may not.
var oddValues = []any{
	"2026-01-02t03:04:05z", "2026-01-02T03:04:05,5Z", "2026-01-02T03:04:05x5+01:00", "2026-01-02T03:04:05+99:99", "2026-01-02T03:04:05Ztrailing",
	"2026-01-02T23:59:60Z", "0000-01-01T00:00:00Z", "2026-01-02 03:04:05Z",
	"1e1.5", "1e+.5", ".5Ki", "+1.", "99999999999999999999999h", "1e999", "",
	int64(math.MaxInt64), int64(math.MinInt64), int64(math.MaxInt32 + 1), 1e19, 1.5,
}

// eachLeaf calls visit with a way to set each scalar of a value that the schema has a type for.
func eachLeaf(value any, path string, set func(any), visit func(path string, old any, set func(any))) {
	switch value := value.(type) {
	case map[string]any:
		for name, child := range value {
			eachLeaf(child, path+"."+name, func(to any) { value[name] = to }, visit)
		}
	case []any:
		if len(value) > 0 {
			eachLeaf(value[0], path+"[0]", func(to any) { value[0] = to }, visit)
		}
	default:
		visit(path, value, set)
	}
}

// isAccepted asks the server's own code, with the schemas of our CRDs.
func isAccepted(object *unstructured.Unstructured, part string) bool {
	_, errs := validation.Create(object)
	if part == "status" {
		old := object.DeepCopy()
		delete(old.Object, "status")
		_, errs = validation.UpdateStatus(object, old)
	}
	return len(errs) == 0
}

// The stored objects have every field of the schemas, so each field gets each odd value.
func TestAllThatOurCRDsAcceptDecodes(t *testing.T) {
	mended := 0
	for _, name := range fixture.StoredNames() {
		object := testenv.Decode[unstructured.Unstructured](t, string(fixture.StoredJSON(name)))
		kind, _ := kinds.Of(object.GroupVersionKind())
		for _, part := range []string{"spec", "status"} {
			if object.Object[part] == nil {
				continue
			}
			eachLeaf(object.Object[part], name+"."+part, nil, func(path string, old any, set func(any)) {
				defer set(old)
				for _, odd := range oddValues {
					set(odd)
					text := testenv.Must(object.MarshalJSON())(t)
					if json.Unmarshal(text, kind.New()) == nil || !isAccepted(object, part) {
						continue
					}
					mended++
					decoded := func(body string) seen { return read(t, versioned.NewForConfigOrDie(serving(200, []byte(body))), kind) }
					assert.NotNil(t, decoded(string(text)).object, "%s: %v", path, odd)
					assert.NotNil(t, decoded(list(kind.GroupVersion().String(), kind.Kind, string(text))).list, "%s: %v", path, odd)
					assert.Len(t, decoded(event("ADDED", string(text))).events, 1, "%s: %v", path, odd)
				}
			})
		}
	}
	require.Greater(t, mended, 20, "the odd values no longer trouble the stock decoder")
}
