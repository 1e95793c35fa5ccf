package builtin

import (
	"path"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/spec3"
	openapiutil "k8s.io/kube-openapi/pkg/util"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// PathOf returns where a version of a group is served.
func PathOf(groupVersion schema.GroupVersion) string {
	if groupVersion.Group == "" {
		return "/api/" + groupVersion.Version
	}
	return "/apis/" + groupVersion.String()
}

const kindExtension = "x-kubernetes-group-version-kind"

// OpenAPI describes the built-in kinds of one version, from their Go types. It has what kubectl reads:
// fields with their descriptions, and for each resource a list and a patch that takes fieldValidation.
func OpenAPI(groupVersion schema.GroupVersion, info *spec.Info) *spec3.OpenAPI {
	all, paths := schemas{}, map[string]*spec3.Path{}
	for _, r := range Resources() {
		if r.Kind.GroupVersion() != groupVersion {
			continue
		}
		kind := map[string]string{"group": r.Kind.Group, "version": r.Kind.Version, "kind": r.Kind.Kind}
		all.of(r.Type)
		all[schemaName(r.Type)].AddExtension(kindExtension, []map[string]string{kind})

		operation := &spec3.Operation{}
		operation.AddExtension(kindExtension, kind)
		operation.Parameters = []*spec3.Parameter{
			{ParameterProps: spec3.ParameterProps{Name: "fieldValidation", In: "query", Schema: spec.StringProperty()}},
		}
		collection := path.Join(PathOf(groupVersion), r.Plural)
		if r.Namespaced {
			collection = path.Join(PathOf(groupVersion), "namespaces/{namespace}", r.Plural)
		}
		paths[collection] = &spec3.Path{PathProps: spec3.PathProps{Get: operation}}
		paths[collection+"/{name}"] = &spec3.Path{PathProps: spec3.PathProps{Patch: operation}}
	}
	return &spec3.OpenAPI{Version: "3.0.0", Info: info, Paths: &spec3.Paths{Paths: paths}, Components: &spec3.Components{Schemas: all}}
}

// schemas are the structs seen so far, by name.
type schemas map[string]*spec.Schema

func schemaName(t reflect.Type) string {
	return openapiutil.ToRESTFriendlyName(t.PkgPath() + "." + t.Name())
}

// of returns the schema of a type. For a struct that is a reference, and the struct is added.
func (all schemas) of(t reflect.Type) *spec.Schema {
	if scalar, isScalar := reflect.New(t).Interface().(interface{ OpenAPISchemaType() []string }); isScalar {
		return &spec.Schema{SchemaProps: spec.SchemaProps{Type: scalar.OpenAPISchemaType()}}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return all.of(t.Elem())
	case reflect.Bool:
		return spec.BoolProperty()
	case reflect.String:
		return spec.StringProperty()
	case reflect.Float64:
		return spec.Float64Property()
	case reflect.Map:
		return spec.MapProperty(all.of(t.Elem()))
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			return spec.StrFmtProperty("byte")
		}
		return spec.ArrayProperty(all.of(t.Elem()))
	case reflect.Struct:
		name := schemaName(t)
		if all[name] == nil {
			all[name] = new(spec.Schema).Typed("object", "").WithDescription(descriptions(t)[""])
			all.addFields(all[name], t)
		}
		return &spec.Schema{SchemaProps: spec.SchemaProps{AllOf: []spec.Schema{*spec.RefSchema("#/components/schemas/" + name)}}}
	default:
		return new(spec.Schema).Typed("integer", t.Kind().String())
	}
}

func (all schemas) addFields(object *spec.Schema, t reflect.Type) {
	for member := range t.Fields() {
		switch name, _, _ := strings.Cut(member.Tag.Get("json"), ","); {
		case name == "" && member.Anonymous:
			all.addFields(object, member.Type)
		case name != "" && name != "-":
			object.SetProperty(name, *all.of(member.Type).WithDescription(descriptions(t)[name]))
		}
	}
}

// descriptions returns those of a struct's fields, and its own under the empty name.
func descriptions(t reflect.Type) map[string]string {
	if described, has := reflect.New(t).Interface().(interface{ SwaggerDoc() map[string]string }); has {
		return described.SwaggerDoc()
	}
	return nil
}
