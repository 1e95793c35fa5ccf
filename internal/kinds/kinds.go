// Package kinds is the one table of ironpool's kinds. It is generated from the CRDs.
package kinds

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kind is one row.
type Kind struct {
	schema.GroupVersionKind
	Plural     string
	ShortNames []string
	Namespaced bool
	// Owned says that the CRD is this project's. Any other is never changed on a cluster.
	Owned bool
	// Optional says that a cluster gets the CRD only on request.
	Optional     bool
	New, NewList func() runtime.Object
}

// Resource is where the kind is served.
func (k Kind) Resource() schema.GroupVersionResource { return k.GroupVersion().WithResource(k.Plural) }

// Named returns the kind of one of this package's constants. Any other name is a fault of the program.
func Named(name string) Kind {
	kind, found := find(func(k Kind) bool { return k.Kind == name })
	if !found {
		panic("there is no kind " + name)
	}
	return kind
}

// Word is what the command calls a kind that has a readiness, as in pool/NAME. It is "" for any other.
func (k Kind) Word() string {
	return map[string]string{OpenshiftNodePool: "pool", BareMetalInstance: "instance", BareMetalPool: "hostpool", Order: "order"}[k.Kind]
}

// Called finds a kind that has a Word, by that or by a name that kubectl takes for it.
func Called(name string) (Kind, bool) {
	return find(func(k Kind) bool {
		names := append([]string{k.Word(), strings.ToLower(k.Kind), k.Plural}, k.ShortNames...)
		return k.Word() != "" && slices.Contains(names, strings.ToLower(name))
	})
}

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
