package threeway

import (
	"reflect"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/ironpool-dev/ironpool/internal/sdk/gotype"
)

// Shape is what this build knows of a value: its Go type and its schema. Both are unset for an unknown field.
type Shape struct {
	path   *field.Path
	goType reflect.Type
	schema apiextensionsv1.JSONSchemaProps
}

// ShapeOf returns the shape of a whole object, which is decoded into the type that pointer points to.
// The schema is empty for a kind whose CRD this build lacks.
func ShapeOf(pointer any, schema apiextensionsv1.JSONSchemaProps) Shape {
	return Shape{goType: reflect.TypeOf(pointer), schema: schema}
}

func (s Shape) field(name string) Shape {
	return Shape{s.path.Child(name), gotype.Field(s.goType, name), s.schema.Properties[name]}
}

func (s Shape) entry(index int) Shape {
	entry := Shape{path: s.path.Index(index), goType: gotype.Entry(s.goType)}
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
