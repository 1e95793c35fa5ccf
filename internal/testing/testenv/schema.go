package testenv

import (
	"encoding/json"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// SchemaFacts lists what a CRD's schema enforces, one line per constraint, without its prose.
func SchemaFacts(crd *apiextensionsv1.CustomResourceDefinition) []string {
	facts := schemaFacts("", *crd.Spec.Versions[0].Schema.OpenAPIV3Schema)
	slices.Sort(facts)
	return slices.Compact(facts)
}

func schemaFacts(path string, schema apiextensionsv1.JSONSchemaProps) []string {
	var facts []string
	for name, child := range schema.Properties {
		facts = append(facts, schemaFacts(path+"."+name, child)...)
	}
	if schema.Items != nil {
		facts = append(facts, schemaFacts(path+"[]", *schema.Items.Schema)...)
		schema.Pattern, schema.MaxLength = "", nil // the server ignores them on a list
	}
	if schema.AdditionalProperties != nil {
		facts = append(facts, schemaFacts(path+".*", *schema.AdditionalProperties.Schema)...)
	}
	for _, part := range schema.AllOf {
		if part.Enum == nil {
			facts = append(facts, schemaFacts(path, part)...)
			continue
		}
		if schema.Enum == nil {
			schema.Enum = part.Enum
		}
		schema.Enum = slices.DeleteFunc(slices.Clone(schema.Enum), func(value apiextensionsv1.JSON) bool {
			return !slices.ContainsFunc(part.Enum, func(other apiextensionsv1.JSON) bool { return string(other.Raw) == string(value.Raw) })
		})
	}
	for _, rule := range schema.XValidations {
		facts = append(facts, fmt.Sprintf("%s rule: %s", path, rule.Rule))
	}
	for _, name := range schema.Required {
		facts = append(facts, fmt.Sprintf("%s.%s required", path, name))
	}
	schema.Description, schema.Properties, schema.Items, schema.AdditionalProperties = "", nil, nil, nil
	schema.AllOf, schema.XValidations, schema.Required = nil, nil, nil
	for keyword, value := range keywords(schema) {
		facts = append(facts, fmt.Sprintf("%s %s: %s", path, keyword, value))
	}
	return facts
}

func keywords(schema apiextensionsv1.JSONSchemaProps) (all map[string]json.RawMessage) {
	text, err := json.Marshal(schema)
	if err == nil {
		err = json.Unmarshal(text, &all)
	}
	if err != nil {
		panic(err) // a decoded schema always encodes
	}
	return all
}
