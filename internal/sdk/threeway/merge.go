// Package threeway carries an edit of a typed object over to the JSON that the object was decoded from.
// So whatever the Go type lacks, or would spell differently, stays as it was.
package threeway

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
)

// Object is a decoded JSON object.
type Object = map[string]any

// Merge returns original with the changes that lead from before to after. before is what the Go type of shape makes
// of original, and after is that with the caller's edit. Merge changes none of them, and the result shares their values.
//
// It fails with ErrAmbiguous if it cannot tell which entry of a list was changed, and a field that the type lacks is at stake.
func Merge(shape Shape, original, before, after Object) (Object, error) {
	merged := Object{}
	for key, value := range after {
		was, seen := before[key]
		stored, isStored := original[key]
		if seen && !isStored && reflect.DeepEqual(was, value) {
			continue // The type writes this zero value, and the caller has not touched it.
		}
		result, err := mergeValue(shape.field(key), stored, was, value)
		if err != nil {
			return nil, err
		}
		merged[key] = result
	}
	for key, stored := range original {
		if _, isSent := after[key]; isSent {
			continue
		}
		was, seen := before[key]
		if !seen {
			merged[key] = stored
			continue
		}
		if rest := remainder(shape.field(key), stored, was); len(rest) > 0 {
			merged[key] = rest
		}
	}
	return merged, nil
}

func mergeValue(shape Shape, original, before, after any) (any, error) {
	if reflect.DeepEqual(before, after) {
		return original, nil
	}
	switch after := after.(type) {
	case Object:
		stored, isObject := original.(Object)
		if !isObject {
			return after, nil
		}
		was, _ := before.(Object) // The type leaves out an object in which it knows no field.
		return Merge(shape, stored, was, after)
	case []any:
		stored, _ := original.([]any)
		was, _ := before.([]any)
		if len(stored) != len(was) {
			return after, nil // The type has not seen the stored entries, so none of them is among these.
		}
		return mergeList(shape, stored, was, after)
	}
	return after, nil
}

// remainder returns what stays of a field that the edit leaves out.
//
// A struct that is held by value is left out when its last known field is cleared. That says nothing about
// its other fields, so they stay, unless the struct would be invalid. A pointer that is set to nil removes the whole.
func remainder(shape Shape, original, before any) Object {
	stored, _ := original.(Object)
	was, _ := before.(Object)
	if !shape.isStructByValue() {
		return nil
	}
	if len(unknownFields(shape, original, before)) == 0 {
		return nil
	}
	rest := Object{}
	for key, value := range stored {
		known, seen := was[key]
		if !seen {
			rest[key] = value
			continue
		}
		if below := remainder(shape.field(key), value, known); len(below) > 0 {
			rest[key] = below
		} else if shape.requires(key) {
			return nil
		}
	}
	return rest
}

// unknownFields returns the paths of the fields in original that the Go type lacks, in order.
func unknownFields(shape Shape, original, before any) (paths []string) {
	switch original := original.(type) {
	case Object:
		was, _ := before.(Object)
		for _, key := range slices.Sorted(maps.Keys(original)) {
			known, seen := was[key]
			field := shape.field(key)
			if !seen && field.goType == nil {
				paths = append(paths, field.path.String())
				continue
			}
			paths = append(paths, unknownFields(field, original[key], known)...)
		}
	case []any:
		was, _ := before.([]any)
		for i := range min(len(original), len(was)) {
			paths = append(paths, unknownFields(shape.entry(i), original[i], was[i])...)
		}
	}
	return paths
}

// Decode reads a JSON object, and keeps each number as it is spelled.
func Decode(text []byte) (Object, error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var object Object
	err := decoder.Decode(&object)
	return object, err
}

// Encoded returns a value as it would be sent.
func Encoded(value any) (Object, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return Decode(text)
}
