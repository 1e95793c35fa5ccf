//go:build ignore

package minor

import (
	"k8s.io/apiserver/pkg/admission/initializer"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/client-go/discovery"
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
