// Package kinds is the one table of ironpool's kinds. It is generated from the CRDs.
package kinds

import (
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kind is one row.
type Kind struct {
	schema.GroupVersionKind
	Plural     string
	Namespaced bool
	// Owned says that the CRD is this project's. Any other is never changed on a cluster.
	Owned bool
	// Optional says that a cluster gets the CRD only on request.
	Optional     bool
	New, NewList func() runtime.Object
}

// Resource is where the kind is served.
func (k Kind) Resource() schema.GroupVersionResource { return k.GroupVersion().WithResource(k.Plural) }

// Of finds a kind in exactly that version.
func Of(kind schema.GroupVersionKind) (Kind, bool) {
	return find(func(k Kind) bool { return k.GroupVersionKind == kind })
}

// At finds the kind of a resource, in any version.
func At(resource schema.GroupResource) (Kind, bool) {
	return find(func(k Kind) bool { return k.Resource().GroupResource() == resource })
}

func find(matches func(Kind) bool) (Kind, bool) {
	for _, k := range All() {
		if matches(k) {
			return k, true
		}
	}
	return Kind{}, false
}
