//go:build ignore

package minor

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	generatedopenapi "k8s.io/apiextensions-apiserver/pkg/generated/openapi"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/managedfields"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apiserver/pkg/admission/initializer"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/openapi"
	"k8s.io/apiserver/pkg/server"
	"k8s.io/client-go/discovery"
	"k8s.io/kube-openapi/pkg/builder3"
)

// SetAuthorizer gives an admission plugin the authorizer that its expressions ask.
func SetAuthorizer(plugin initializer.WantsAuthorizer, authorize authorizer.AuthorizerFunc) {
	plugin.SetAuthorizer(authorize)
}

// HasStatefulSetMaxUnavailable says whether the server keeps that field of a rolling update, and gives it a default.
const HasStatefulSetMaxUnavailable = false

// UpdateRules gives a registry's strategy the two methods whose arguments differ.
type UpdateRules struct{ CreatesOnUpdate, IsUnconditional bool }

// AllowCreateOnUpdate is part of rest.RESTUpdateStrategy.
func (r UpdateRules) AllowCreateOnUpdate() bool { return r.CreatesOnUpdate }

// AllowUnconditionalUpdate is part of rest.RESTUpdateStrategy.
func (r UpdateRules) AllowUnconditionalUpdate() bool { return r.IsUnconditional }

// Discovery is what a generated clientset's method of that name returns.
type Discovery = discovery.DiscoveryInterface

// CRDTypeConverter returns the schema by which the fields of a CustomResourceDefinition are managed.
// The client of 0.36 has none, so it is built as the server builds it.
func CRDTypeConverter(scheme *runtime.Scheme) managedfields.TypeConverter {
	config := server.DefaultOpenAPIV3Config(generatedopenapi.GetOpenAPIDefinitions, openapi.NewDefinitionNamer(scheme))
	models, err := builder3.BuildOpenAPIDefinitionsForResources(config, apiextensionsv1.CustomResourceDefinition{}.OpenAPIModelName())
	utilruntime.Must(err) // The definitions are generated.
	converter, err := managedfields.NewTypeConverter(models, false)
	utilruntime.Must(err)
	return converter
}
