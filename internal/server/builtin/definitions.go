package builtin

import (
	"reflect"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdserver "k8s.io/apiextensions-apiserver/pkg/apiserver"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresourcedefinition"
	"k8s.io/apimachinery/pkg/util/managedfields"

	"github.com/ironpool-dev/ironpool/internal/minor"
	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

// Definitions is the resource of CustomResourceDefinitions. They are stored as JSON.
var Definitions = apiextensionsv1.Resource("customresourcedefinitions")

// definitionResource has the server's own registry and checks, which are in a library.
func definitionResource() *Resource {
	r := &Resource{
		Kind:         apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"),
		Plural:       Definitions.Resource,
		Type:         reflect.TypeFor[apiextensionsv1.CustomResourceDefinition](),
		subresources: []string{"status"},
	}
	r.endpoints = sync.OnceValues(func() (map[string]*Endpoint, error) {
		f := family{scheme: crdserver.Scheme, codecs: crdserver.Codecs, internal: true, typeConverter: func() managedfields.TypeConverter {
			return minor.CRDTypeConverter(crdserver.Scheme)
		}}
		storage, err := customresourcedefinition.NewREST(
			f.scheme,
			memstore.Options(Definitions, f.codecs.LegacyCodec(apiextensionsv1.SchemeGroupVersion)),
		)
		if err != nil {
			return nil, err
		}
		return map[string]*Endpoint{
			"":       r.newEndpoint(f, "", storage),
			"status": r.newEndpoint(f, "status", customresourcedefinition.NewStatusREST(f.scheme, storage)),
		}, nil
	})
	return r
}
