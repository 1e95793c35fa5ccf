package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/kinds/allcrds"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
)

// diffCRDs lists the fields and values that either this build or the other side lacks.
func (a *app) diffCRDs(ctx context.Context, paths []string) error {
	side := "the given CRD"
	definitions, err := manifest.Reader{Stdin: a.stdin}.CRDs(paths...)
	if len(paths) == 0 {
		side = "the cluster"
		definitions, err = a.clusterCRDs(ctx, kinds.All())
	}
	if err != nil {
		return err
	}
	compared, differences := 0, 0
	for _, ours := range allcrds.All() {
		before := compared
		for _, theirs := range definitions {
			if theirs.Name != ours.Name {
				continue
			}
			compared++
			for _, difference := range diffCRD(ours, theirs, side) {
				differences++
				a.result("%s: %s", ours.Spec.Names.Kind, difference)
			}
		}
		if kind, _ := kinds.At(schema.ParseGroupResource(ours.Name)); compared == before && !kind.Optional {
			a.notice("not compared: found no CRD %s", ours.Name)
		}
	}
	if compared == 0 {
		return errors.New("found no CRD of ironpool's kinds")
	}
	if differences > 0 {
		return errors.New("the CRDs differ from this build's")
	}
	a.result("no differences")
	return nil
}

func diffCRD(ours, theirs *apiextensionsv1.CustomResourceDefinition, side string) []string {
	version := ours.Spec.Versions[0]
	for _, other := range theirs.Spec.Versions {
		if other.Name == version.Name && other.Served && other.Schema != nil && other.Schema.OpenAPIV3Schema != nil {
			return diffSchema("", *version.Schema.OpenAPIV3Schema, *other.Schema.OpenAPIV3Schema, side)
		}
	}
	return []string{fmt.Sprintf("%s lacks the version %s", side, version.Name)}
}

func diffSchema(path string, ours, theirs apiextensionsv1.JSONSchemaProps, side string) (differences []string) {
	name := strings.TrimPrefix(path, ".")
	if ours.Type != theirs.Type {
		return []string{fmt.Sprintf("%s has the type %q in this build, and %q in %s", name, ours.Type, theirs.Type, side)}
	}
	differences = append(lackingValues("this build", name, ours, theirs), lackingValues(side, name, theirs, ours)...)
	ourParts, theirParts := partsOf(ours), partsOf(theirs)
	for _, step := range sets.List(sets.KeySet(ourParts).Union(sets.KeySet(theirParts))) {
		ourPart, weHaveIt := ourParts[step]
		theirPart, theyHaveIt := theirParts[step]
		switch field := strings.TrimPrefix(path+step, "."); {
		case field == "metadata" || field == "kind" || field == "apiVersion":
			continue // Every object has these, whatever its schema says.
		case !weHaveIt:
			differences = append(differences, "this build lacks the field "+field)
		case !theyHaveIt:
			differences = append(differences, side+" lacks the field "+field)
		default:
			differences = append(differences, diffSchema(path+step, ourPart, theirPart, side)...)
		}
	}
	return differences
}

// partsOf returns the schemas below one, each by the step of the path that leads to it.
func partsOf(schema apiextensionsv1.JSONSchemaProps) map[string]apiextensionsv1.JSONSchemaProps {
	parts := map[string]apiextensionsv1.JSONSchemaProps{}
	for name, field := range schema.Properties {
		parts["."+name] = field
	}
	if schema.Items != nil && schema.Items.Schema != nil {
		parts["[]"] = *schema.Items.Schema
	}
	if schema.AdditionalProperties != nil && schema.AdditionalProperties.Schema != nil {
		parts[".*"] = *schema.AdditionalProperties.Schema
	}
	return parts
}

// lackingValues lists the values of a field that one side refuses and the other takes.
func lackingValues(side, field string, schema, other apiextensionsv1.JSONSchemaProps) (differences []string) {
	allowed, wanted := allowedValues(schema), allowedValues(other)
	if allowed == nil {
		return nil
	}
	if wanted == nil {
		return []string{fmt.Sprintf("%s takes only %s for %s", side, strings.Join(sets.List(allowed), ", "), field)}
	}
	for _, value := range sets.List(wanted.Difference(allowed)) {
		differences = append(differences, fmt.Sprintf("%s lacks the value %s of %s", side, value, field))
	}
	return differences
}

// allowedValues returns nil if a schema has no enum. If it has several, a value must be in each.
func allowedValues(schema apiextensionsv1.JSONSchemaProps) (allowed sets.Set[string]) {
	for _, part := range append(slices.Clone(schema.AllOf), schema) {
		if part.Enum == nil {
			continue
		}
		values := sets.New[string]()
		for _, value := range part.Enum {
			values.Insert(string(value.Raw))
		}
		if allowed != nil {
			values = values.Intersection(allowed)
		}
		allowed = values
	}
	return allowed
}
