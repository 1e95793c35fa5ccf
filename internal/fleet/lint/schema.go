package lint

import (
	"encoding/json"
	"slices"
	"strconv"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"

	"github.com/ironpool-dev/ironpool/internal/kinds/allcrds"
)

// JSONSchema returns a schema of all of ironpool's kinds, for an editor. It has no CEL rule, so Check finds more.
func JSONSchema() ([]byte, error) {
	type branch struct {
		If   apiextensionsv1.JSONSchemaProps `json:"if"`
		Then apiextensionsv1.JSONSchemaProps `json:"then"`
	}
	oneOf := func(value string) apiextensionsv1.JSONSchemaProps {
		return apiextensionsv1.JSONSchemaProps{Enum: []apiextensionsv1.JSON{{Raw: []byte(strconv.Quote(value))}}}
	}
	var branches []branch
	for _, crd := range allcrds.All() {
		version := crd.Spec.Versions[0]
		whole := closed(*version.Schema.OpenAPIV3Schema)
		whole.Properties["apiVersion"] = oneOf(crd.Spec.Group + "/" + version.Name)
		isKind := apiextensionsv1.JSONSchemaProps{
			Required:   []string{"kind"},
			Properties: map[string]apiextensionsv1.JSONSchemaProps{"kind": oneOf(crd.Spec.Names.Kind)},
		}
		branches = append(branches, branch{isKind, whole})
	}
	return json.Marshal(struct {
		Schema string   `json:"$schema"`
		AllOf  []branch `json:"allOf"`
	}{"http://json-schema.org/draft-07/schema#", branches})
}

// closed refuses unknown fields, and asks for none that is filled in later.
func closed(props apiextensionsv1.JSONSchemaProps) apiextensionsv1.JSONSchemaProps {
	props.XValidations = nil
	props.Required = slices.DeleteFunc(
		props.Required,
		func(name string) bool { return name == "externalHostID" || props.Properties[name].Default != nil },
	)
	for name, child := range props.Properties {
		props.Properties[name] = closed(child)
	}
	if props.Items != nil {
		props.Items.Schema = new(closed(*props.Items.Schema))
	}
	if len(props.Properties) > 0 && !ptr.Deref(props.XPreserveUnknownFields, false) {
		props.AdditionalProperties = &apiextensionsv1.JSONSchemaPropsOrBool{}
	}
	return props
}
