// Package crddiff compares a cluster's CRDs with this build's.
package crddiff

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/kinds/allcrds"
)

// Report is the outcome of a comparison.
type Report struct {
	// Differences are the fields, values, defaults, rules and subresources that either side lacks.
	Differences []string
	// Missing names the CRDs that every cluster should have, and the other side lacks.
	Missing []string
}

// Compare compares this build's CRDs with those of the same names. side is what the differences call the others.
func Compare(others []*apiextensionsv1.CustomResourceDefinition, side string) (report Report, err error) {
	foundAny := false
	for _, ours := range allcrds.All() {
		found := false
		for _, theirs := range others {
			if theirs.Name != ours.Name {
				continue
			}
			found, foundAny = true, true
			for _, difference := range diffCRD(ours, theirs, side) {
				report.Differences = append(report.Differences, ours.Spec.Names.Kind+": "+difference)
			}
		}
		if !found && !kinds.Named(ours.Spec.Names.Kind).Optional {
			report.Missing = append(report.Missing, ours.Name)
		}
	}
	if !foundAny {
		return report, errors.New("found no CRD of ironpool's kinds")
	}
	return report, nil
}

// OnCluster returns the CRDs that the cluster has for some resources.
func OnCluster(ctx context.Context, config *rest.Config, wanted ...schema.GroupResource) (found []*apiextensionsv1.CustomResourceDefinition, err error) {
	client, err := apiextensionsclient.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	for _, resource := range wanted {
		crd, err := client.CustomResourceDefinitions().Get(ctx, resource.String(), metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		found = append(found, crd)
	}
	return found, nil
}

func diffCRD(ours, theirs *apiextensionsv1.CustomResourceDefinition, side string) []string {
	version := ours.Spec.Versions[0]
	for _, other := range theirs.Spec.Versions {
		if other.Name == version.Name && other.Served && other.Schema != nil && other.Schema.OpenAPIV3Schema != nil {
			whole := diffFacts("", factsOfVersion(ours, version), factsOfVersion(theirs, other), side)
			return append(whole, diffSchema("", *version.Schema.OpenAPIV3Schema, *other.Schema.OpenAPIV3Schema, side)...)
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
	differences = append(differences, diffFacts(name, factsOf(ours), factsOf(theirs), side)...)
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
func partsOf(props apiextensionsv1.JSONSchemaProps) map[string]apiextensionsv1.JSONSchemaProps {
	parts := map[string]apiextensionsv1.JSONSchemaProps{}
	for name, field := range props.Properties {
		parts["."+name] = field
	}
	if props.Items != nil && props.Items.Schema != nil {
		parts["[]"] = *props.Items.Schema
	}
	if props.AdditionalProperties != nil && props.AdditionalProperties.Schema != nil {
		parts[".*"] = *props.AdditionalProperties.Schema
	}
	return parts
}

// lackingValues lists the values of a field that one side refuses and the other takes.
func lackingValues(side, field string, props, other apiextensionsv1.JSONSchemaProps) (differences []string) {
	allowed, wanted := allowedValues(props), allowedValues(other)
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
func allowedValues(props apiextensionsv1.JSONSchemaProps) (allowed sets.Set[string]) {
	for _, part := range append(slices.Clone(props.AllOf), props) {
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
