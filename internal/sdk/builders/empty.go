package builders

import (
	"reflect"
	"strings"
)

// IsEmpty says whether a builder, given by its pointer, has no field to send. Such a one is left out
// of its parent, as the API type's struct is. The server would turn it into a null, and refuse that.
func IsEmpty(builder any) bool {
	pointer := reflect.ValueOf(builder)
	if pointer.IsNil() {
		return true
	}
	for field, value := range pointer.Elem().Fields() {
		if !isLeftOut(value, field.Tag.Get("json")) {
			return false
		}
	}
	return true
}

func isLeftOut(value reflect.Value, tag string) bool {
	if value.IsZero() {
		return true
	}
	if strings.HasSuffix(tag, ",omitzero") {
		child, isBuilder := reflect.TypeAssert[interface{ IsZero() bool }](value)
		return isBuilder && child.IsZero()
	}
	return (value.Kind() == reflect.Map || value.Kind() == reflect.Slice) && value.Len() == 0
}
