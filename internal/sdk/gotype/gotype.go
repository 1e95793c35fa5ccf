// Package gotype answers what a Go type makes of JSON.
package gotype

import (
	"encoding/json"
	"reflect"
	"strings"
)

// Field returns the type that a JSON field of parent is decoded into, or nil if parent has no such field.
func Field(parent reflect.Type, name string) reflect.Type {
	if parent == nil {
		return nil
	}
	switch parent.Kind() {
	case reflect.Pointer:
		return Field(parent.Elem(), name)
	case reflect.Map:
		return parent.Elem()
	case reflect.Struct:
		for _, member := range reflect.VisibleFields(parent) {
			if tagged, _, _ := strings.Cut(member.Tag.Get("json"), ","); tagged == name && isAtTop(parent, member) {
				return member.Type
			}
		}
	}
	return nil
}

// isAtTop tells the fields of an inlined struct from those of an embedded one that has a name in JSON, as metadata has.
func isAtTop(parent reflect.Type, member reflect.StructField) bool {
	outer, _, _ := strings.Cut(parent.Field(member.Index[0]).Tag.Get("json"), ",")
	return len(member.Index) == 1 || outer == ""
}

// Entry returns the type of a list's entries, or nil if list is no slice.
func Entry(list reflect.Type) reflect.Type {
	if list == nil || list.Kind() != reflect.Slice {
		return nil
	}
	return list.Elem()
}

// DecodesItself says whether a type has its own UnmarshalJSON, so that its fields do not tell which JSON it keeps.
func DecodesItself(t reflect.Type) bool {
	unmarshaler := reflect.TypeFor[json.Unmarshaler]()
	return t.Implements(unmarshaler) || reflect.PointerTo(t).Implements(unmarshaler)
}
