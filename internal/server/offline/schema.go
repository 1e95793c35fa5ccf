package offline

import (
	"fmt"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	schemavalidation "k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apiextensions-apiserver/pkg/crdserverscheme"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/registry/rest"

	"github.com/ironpool-dev/ironpool/internal/kinds/allcrds"
)

// rules are the server's own, compiled for one kind.
type rules struct {
	schema *structuralschema.Structural
	create rest.RESTCreateStrategy
	update rest.RESTUpdateStrategy
	status rest.RESTUpdateStrategy
}

// kinds compiles each kind's rules on first use.
var kinds = sync.OnceValue(func() map[schema.GroupVersionKind]func() (*rules, error) {
	all := map[schema.GroupVersionKind]func() (*rules, error){}
	for _, crd := range allcrds.All() {
		kind := schema.GroupVersionKind{Group: crd.Spec.Group, Version: crd.Spec.Versions[0].Name, Kind: crd.Spec.Names.Kind}
		all[kind] = sync.OnceValues(func() (*rules, error) { return compile(kind, crd) })
	}
	return all
})

func compile(kind schema.GroupVersionKind, crd *apiextensionsv1.CustomResourceDefinition) (*rules, error) {
	var version apiextensions.CustomResourceDefinitionVersion
	toInternal := apiextensionsv1.Convert_v1_CustomResourceDefinitionVersion_To_apiextensions_CustomResourceDefinitionVersion
	if err := toInternal(&crd.Spec.Versions[0], &version, nil); err != nil {
		return nil, fmt.Errorf("convert the CRD: %w", err)
	}
	whole := version.Schema.OpenAPIV3Schema
	structural, err := structuralschema.NewStructural(whole)
	if err != nil {
		return nil, fmt.Errorf("read the schema: %w", err)
	}
	validator, _, err := schemavalidation.NewSchemaValidator(whole)
	if err != nil {
		return nil, fmt.Errorf("compile the schema: %w", err)
	}
	statusValidator, _, err := schemavalidation.NewSchemaValidator(new(whole.Properties["status"]))
	if err != nil {
		return nil, fmt.Errorf("compile the status schema: %w", err)
	}
	strategy := customresource.NewStrategy(crdserverscheme.NewUnstructuredObjectTyper(), crd.Spec.Scope == apiextensionsv1.NamespaceScoped,
		kind, validator, statusValidator, structural, version.Subresources.Status, version.Subresources.Scale, nil)
	return &rules{structural, strategy, strategy, customresource.NewStatusStrategy(strategy)}, nil
}
