package crddiff

import (
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
)

// diffFacts lists what only one side says of a field, or with no field of the whole CRD.
func diffFacts(field string, ours, theirs sets.Set[string], side string) (differences []string) {
	if field != "" {
		field = " of " + field
	}
	for _, fact := range sets.List(theirs.Difference(ours)) {
		differences = append(differences, fmt.Sprintf("this build lacks the %s%s", fact, field))
	}
	for _, fact := range sets.List(ours.Difference(theirs)) {
		differences = append(differences, fmt.Sprintf("%s lacks the %s%s", side, fact, field))
	}
	return differences
}

func factsOfVersion(crd *apiextensionsv1.CustomResourceDefinition, version apiextensionsv1.CustomResourceDefinitionVersion) sets.Set[string] {
	facts := sets.New("scope " + string(crd.Spec.Scope))
	subresources := ptr.Deref(version.Subresources, apiextensionsv1.CustomResourceSubresources{})
	if subresources.Status != nil {
		facts.Insert("subresource status")
	}
	if scale := subresources.Scale; scale != nil {
		facts.Insert(fmt.Sprintf("subresource scale, on %s and %s", scale.SpecReplicasPath, scale.StatusReplicasPath))
	}
	return facts
}

// factsOf returns what a schema says of its own value, apart from the type and the enum. Descriptions and messages do not count.
func factsOf(props apiextensionsv1.JSONSchemaProps) sets.Set[string] {
	facts := sets.New[string]()
	for _, part := range append(slices.Clone(props.AllOf), props) {
		addFact(facts, "minimum", part.Minimum)
		addFact(facts, "maximum", part.Maximum)
		addFact(facts, "multipleOf", part.MultipleOf)
		addFact(facts, "minLength", part.MinLength)
		addFact(facts, "maxLength", part.MaxLength)
		addFact(facts, "minItems", part.MinItems)
		addFact(facts, "maxItems", part.MaxItems)
		addFact(facts, "minProperties", part.MinProperties)
		addFact(facts, "maxProperties", part.MaxProperties)
		addFact(facts, "exclusiveMinimum", ifSet(part.ExclusiveMinimum))
		addFact(facts, "exclusiveMaximum", ifSet(part.ExclusiveMaximum))
		addFact(facts, "pattern", ifSet(part.Pattern))
		addFact(facts, "format", ifSet(part.Format))
		addFact(facts, "nullable", ifSet(part.Nullable))
		addFact(facts, "preserve-unknown-fields", ifSet(ptr.Deref(part.XPreserveUnknownFields, false)))
		addFact(facts, "list keys", ifSet(strings.Join(part.XListMapKeys, ", ")))
		if listType := ptr.Deref(part.XListType, "atomic"); listType != "atomic" {
			facts.Insert("list type " + listType)
		}
		if part.Default != nil {
			facts.Insert("default " + string(part.Default.Raw))
		}
		for _, name := range part.Required {
			facts.Insert("required field " + name)
		}
		for _, rule := range part.XValidations {
			facts.Insert(fmt.Sprintf("rule %q", rule.Rule))
		}
	}
	return facts
}

func addFact[T comparable](facts sets.Set[string], name string, value *T) {
	if value != nil {
		facts.Insert(fmt.Sprint(name, " ", *value))
	}
}

func ifSet[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}
