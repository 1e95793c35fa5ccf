package minor

import (
	"context"

	"k8s.io/apiextensions-apiserver/pkg/client/applyconfiguration"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apiserver/pkg/admission/initializer"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/client-go/discovery"
)

// SetAuthorizer gives an admission plugin the authorizer that its expressions ask.
func SetAuthorizer(plugin initializer.WantsUnconditionalAuthorizer, authorize authorizer.AuthorizerFunc) {
	plugin.SetUnconditionalAuthorizer(authorize)
}

// HasStatefulSetMaxUnavailable says whether the server keeps that field of a rolling update, and gives it a default.
const HasStatefulSetMaxUnavailable = true

// UpdateRules gives a registry's strategy the two methods whose arguments differ.
type UpdateRules struct{ CreatesOnUpdate, IsUnconditional bool }

// AllowCreateOnUpdate is part of rest.RESTUpdateStrategy.
func (r UpdateRules) AllowCreateOnUpdate(context.Context) bool { return r.CreatesOnUpdate }

// AllowUnconditionalUpdate is part of rest.RESTUpdateStrategy.
func (r UpdateRules) AllowUnconditionalUpdate(context.Context) bool { return r.IsUnconditional }

// Discovery is what a generated clientset's method of that name returns.
type Discovery = discovery.DiscoveryInterfaces

// CRDTypeConverter returns the schema by which the fields of a CustomResourceDefinition are managed.
func CRDTypeConverter(scheme *runtime.Scheme) managedfields.TypeConverter {
	return applyconfiguration.NewTypeConverter(scheme)
}
