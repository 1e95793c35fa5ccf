// Package fielddiff lists the fields in which two objects differ.
package fielddiff

import (
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Change is ssa.Change, which documents it.
type Change struct {
	Field    string
	Old, New json.RawMessage
}

// Between compares two JSON values that are at path, such as ".spec". It leaves out what only the server writes.
func Between(path string, before, after any) (changes []Change, err error) {
	serverMade := slices.Contains([]string{".status", ".metadata.managedFields", ".metadata.resourceVersion", ".metadata.generation"}, path)
	if serverMade || reflect.DeepEqual(before, after) {
		return nil, nil
	}
	was, wasObject := before.(map[string]any)
	is, isObject := after.(map[string]any)
	if (wasObject || before == nil) && (isObject || after == nil) && len(was)+len(is) > 0 {
		keys := slices.Concat(slices.Collect(maps.Keys(was)), slices.Collect(maps.Keys(is)))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			below, err := Between(path+"."+key, was[key], is[key])
			if err != nil {
				return nil, err
			}
			changes = append(changes, below...)
		}
		return changes, nil
	}
	oldJSON, oldErr := encode(before)
	newJSON, newErr := encode(after)
	return []Change{{strings.TrimPrefix(path, "."), oldJSON, newJSON}}, errors.Join(oldErr, newErr)
}

func encode(value any) (json.RawMessage, error) {
	if value == nil {
		return nil, nil
	}
	return json.Marshal(value)
}
