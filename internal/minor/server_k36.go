//go:build ignore

package minor

import (
	"k8s.io/apiserver/pkg/admission/initializer"
	"k8s.io/apiserver/pkg/authorization/authorizer"
)

// SetAuthorizer gives an admission plugin the authorizer that its expressions ask.
func SetAuthorizer(plugin initializer.WantsAuthorizer, authorize authorizer.AuthorizerFunc) {
	plugin.SetAuthorizer(authorize)
}

// HasStatefulSetMaxUnavailable says whether the server keeps that field of a rolling update, and gives it a default.
const HasStatefulSetMaxUnavailable = false
