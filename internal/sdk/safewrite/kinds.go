package safewrite

import (
	"cmp"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/kinds/allcrds"
)

// Locate returns where a kind is served, if it is one of ours or of Karpenter's. No other kind gets safe writes.
func Locate(kind schema.GroupKind) (resource string, isNamespaced, isKnown bool) {
	for _, ours := range kinds.All() {
		if ours.GroupKind() == kind {
			return ours.Plural, ours.Namespaced, true
		}
	}
	for resource, name := range karpenterKinds {
		if kind == (schema.GroupKind{Group: karpenterGroup, Kind: name}) {
			return resource.Resource, false, true
		}
	}
	return "", false, false
}

func kindAt(resource schema.GroupResource) string {
	ours, _ := kinds.At(resource)
	return cmp.Or(ours.Kind, karpenterKinds[resource])
}

// schemas reads the CRDs when the first write needs them.
var schemas = sync.OnceValue(func() map[schema.GroupResource]apiextensionsv1.JSONSchemaProps {
	all := map[schema.GroupResource]apiextensionsv1.JSONSchemaProps{}
	for _, crd := range allcrds.All() {
		all[schema.ParseGroupResource(crd.Name)] = *crd.Spec.Versions[0].Schema.OpenAPIV3Schema
	}
	return all
})

// schemaOf is empty for Karpenter's kinds, whose lists all have customary keys or none.
func schemaOf(resource schema.GroupResource) apiextensionsv1.JSONSchemaProps {
	return schemas()[resource]
}
