package lint

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ironpool-dev/ironpool/internal/server/offline"
)

// The server's validator compares each error with every earlier one, so thousands of errors take minutes.
const (
	window = 500
	flood  = 100
)

// cutAtFloodOfErrors validates the long lists of an object a window at a time. At the first window with a flood of
// errors it cuts them, and returns how many entries it has kept. It returns 0 if it has left the object as it is.
func cutAtFloodOfErrors(object *unstructured.Unstructured) (kept int) {
	for from, longest := 0, longestList(object.Object); longest > 2*window && from+window < longest; from += window {
		part := &unstructured.Unstructured{Object: withEntries(object.Object, from, from+window).(map[string]any)}
		if _, errs := offline.Create(part); len(errs) >= flood {
			object.Object = withEntries(object.Object, 0, from+window).(map[string]any)
			return from + window
		}
	}
	return 0
}

func longestList(value any) (longest int) {
	var members []any
	switch v := value.(type) {
	case map[string]any:
		members = slices.Collect(maps.Values(v))
	case []any:
		members, longest = v, len(v)
	}
	for _, member := range members {
		longest = max(longest, longestList(member))
	}
	return longest
}

// withEntries returns a copy of a value in which each long list has only some of its entries.
func withEntries(value any, from, to int) any {
	switch v := value.(type) {
	case map[string]any:
		copied := map[string]any{}
		for key, member := range v {
			copied[key] = withEntries(member, from, to)
		}
		return copied
	case []any:
		if len(v) > 2*window {
			v = v[min(from, len(v)):min(to, len(v))]
		}
		copied := make([]any, len(v))
		for i, entry := range v {
			copied[i] = withEntries(entry, from, to)
		}
		return copied
	}
	return value
}
