// Command crdgen runs controller-gen's CRD generator with more markers, since it has none that
// constrains the values of a map, or a shared struct in one of its uses.
//
//	crdgen OUTPUT-DIR PACKAGE...
package main

import (
	"errors"
	"log"
	"os"
	"strconv"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-tools/pkg/crd"
	crdmarkers "sigs.k8s.io/controller-tools/pkg/crd/markers"
	"sigs.k8s.io/controller-tools/pkg/genall"
	"sigs.k8s.io/controller-tools/pkg/markers"
)

var _, _, _ crd.SchemaMarker = valuesPattern(""), valuesMaxLength(0), nameEnum(nil)

type valuesPattern string

//nolint:unparam // crd.SchemaMarker fixes the signature
func (m valuesPattern) ApplyToSchema(_ *crdmarkers.SchemaContext, schema *apiextensionsv1.JSONSchemaProps) error {
	values(schema).Pattern = string(m)
	return nil
}

type valuesMaxLength int

//nolint:unparam // crd.SchemaMarker fixes the signature
func (m valuesMaxLength) ApplyToSchema(_ *crdmarkers.SchemaContext, schema *apiextensionsv1.JSONSchemaProps) error {
	values(schema).MaxLength = new(int64(m))
	return nil
}

// nameEnum limits the field "name" of a reference.
type nameEnum []string

//nolint:unparam // crd.SchemaMarker fixes the signature
func (m nameEnum) ApplyToSchema(_ *crdmarkers.SchemaContext, schema *apiextensionsv1.JSONSchemaProps) error {
	var name apiextensionsv1.JSONSchemaProps
	for _, value := range m {
		name.Enum = append(name.Enum, apiextensionsv1.JSON{Raw: []byte(strconv.Quote(value))})
	}
	schema.Properties = map[string]apiextensionsv1.JSONSchemaProps{"name": name}
	return nil
}

// values is the schema of a map's values. A named map type has none yet, and is merged in later.
func values(schema *apiextensionsv1.JSONSchemaProps) *apiextensionsv1.JSONSchemaProps {
	if schema.AdditionalProperties == nil {
		schema.AdditionalProperties = &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: &apiextensionsv1.JSONSchemaProps{}}
	}
	return schema.AdditionalProperties.Schema
}

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: crdgen OUTPUT-DIR PACKAGE...")
	}
	if err := run(os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func run(dir string, packages []string) error {
	var generator genall.Generator = crd.Generator{}
	runtime, err := genall.Generators{&generator}.ForRoots(packages...)
	if err != nil {
		return err
	}
	registry := runtime.Collector.Registry
	if err := errors.Join(
		registry.Define("ironpool:values:Pattern", markers.DescribesField, valuesPattern("")),
		registry.Define("ironpool:values:MaxLength", markers.DescribesField, valuesMaxLength(0)),
		registry.Define("ironpool:name:Enum", markers.DescribesField, nameEnum(nil)),
	); err != nil {
		return err
	}
	runtime.OutputRules = genall.OutputRules{Default: genall.OutputToDirectory(dir)}
	if failed := runtime.Run(); failed {
		return errors.New("the CRD generator failed")
	}
	return nil
}
