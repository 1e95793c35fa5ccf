package threeway

import (
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Shape is what this build knows of a value: its Go type and its schema. Both are unset for an unknown field.
type Shape struct {
	path   *field.Path
	goType reflect.Type
	schema apiextensionsv1.JSONSchemaProps
}

// ShapeOf returns the shape of a whole object, which is decoded into the type that pointer points to.
func ShapeOf(pointer any, crd *apiextensionsv1.CustomResourceDefinition) Shape {
	return Shape{goType: reflect.TypeOf(pointer), schema: *crd.Spec.Versions[0].Schema.OpenAPIV3Schema}
}

func (s Shape) field(name string) Shape {
	return Shape{s.path.Child(name), fieldType(s.goType, name), s.schema.Properties[name]}
}

func (s Shape) entry(index int) Shape {
	entry := Shape{path: s.path.Index(index)}
	if s.goType != nil && s.goType.Kind() == reflect.Slice {
		entry.goType = s.goType.Elem()
	}
	if s.schema.Items != nil {
		entry.schema = *s.schema.Items.Schema
	}
	return entry
}

func (s Shape) isStructByValue() bool { return s.goType != nil && s.goType.Kind() == reflect.Struct }

// requires says whether the server refuses an object that lacks a field.
func (s Shape) requires(name string) bool {
	return slices.Contains(s.schema.Required, name) && s.schema.Properties[name].Default == nil
}

// fieldType returns the type that a JSON field of parent is decoded into, or nil if parent has no such field.
func fieldType(parent reflect.Type, name string) reflect.Type {
	if parent == nil {
		return nil
	}
	switch parent.Kind() {
	case reflect.Pointer:
		return fieldType(parent.Elem(), name)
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
