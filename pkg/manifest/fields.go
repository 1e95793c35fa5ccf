package manifest

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	kjson "sigs.k8s.io/json"

	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/kinds/allcrds"
)

var errUnknownField = errors.New("unknown field")

var schemas = sync.OnceValues(func() (map[schema.GroupVersionKind]*structuralschema.Structural, error) {
	all := map[schema.GroupVersionKind]*structuralschema.Structural{}
	for _, crd := range allcrds.All() {
		version := crd.Spec.Versions[0]
		var props apiextensions.JSONSchemaProps
		err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(version.Schema.OpenAPIV3Schema, &props, nil)
		if err != nil {
			return nil, err
		}
		structural, err := structuralschema.NewStructural(&props)
		if err != nil {
			return nil, err
		}
		stringMap := structuralschema.Structural{AdditionalProperties: &structuralschema.StructuralOrBool{}}
		structural.Properties["metadata"] = structuralschema.Structural{
			Properties: map[string]structuralschema.Structural{"labels": stringMap, "annotations": stringMap},
		}
		all[schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind}] = structural
	}
	return all, nil
})

// checkFields removes the fields that it reports, so that a validator does not report them again.
func (r Reader) checkFields(document Document) (errs Errors) {
	ours, err := schemas()
	if err != nil {
		return Errors{document.ErrorAt("", err)}
	}
	content, structural := document.Object.Object, ours[document.Object.GroupVersionKind()]
	if structural == nil {
		return nil
	}
	unknown, err := unknownMetadata(content["metadata"])
	if err != nil {
		errs = append(errs, document.ErrorAt("metadata", err))
	}
	for _, path := range unknown {
		unstructured.RemoveNestedField(content, strings.SplitN(path, ".", 2)...)
	}
	if kind, _ := kinds.Of(document.Object.GroupVersionKind()); kind.Owned || !r.KeepUnknownFields {
		tracked := structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}
		unknown = append(unknown, pruning.PruneWithOptions(content, structural, true, tracked)...)
	}
	for _, path := range unknown {
		errs = append(errs, document.ErrorAt(path, errUnknownField))
	}
	return append(errs, dropNulls(document, nil, content, *structural)...)
}

// dropNulls takes a field with no value as unset, as a Create does; an apply would be refused.
// In a map, such as the limits, leaving the entry out could hardly be what was meant.
func dropNulls(document Document, path *field.Path, value any, structural structuralschema.Structural) (errs Errors) {
	if items, ok := value.([]any); ok && structural.Items != nil {
		for i, item := range items {
			errs = append(errs, dropNulls(document, path.Index(i), item, *structural.Items)...)
		}
	}
	object, _ := value.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if object[key] != nil {
			errs = append(errs, dropNulls(document, path.Child(key), object[key], structural.Properties[key])...)
			continue
		}
		if delete(object, key); structural.AdditionalProperties != nil {
			errs = append(errs, document.ErrorAt(path.Child(key).String(), errors.New("has no value: give it one, or remove it")))
		}
	}
	return errs
}

func unknownMetadata(metadata any) (paths []string, err error) {
	text, err := json.Marshal(metadata)
	if err != nil {
		return nil, err
	}
	unknown, err := kjson.UnmarshalStrict(text, &metav1.ObjectMeta{}, kjson.DisallowUnknownFields)
	for _, fault := range unknown {
		var field kjson.FieldError
		if errors.As(fault, &field) {
			paths = append(paths, "metadata."+field.FieldPath())
		}
	}
	return paths, err
}
