package input

import (
	"cmp"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
)

// Namespace is where the objects go that name none.
type Namespace struct {
	// Name is "default" if it is empty.
	Name string
	// IsRequired makes an object of another namespace a fault, as kubectl's --namespace does.
	IsRequired bool
}

// Place gives a document's object its namespace. Only the server knows whether another kind than ours has one.
func (n Namespace) Place(document manifest.Document) manifest.Errors {
	object, name := document.Object, cmp.Or(n.Name, metav1.NamespaceDefault)
	if kind, ours := kinds.Of(object.GroupVersionKind()); ours && !kind.Namespaced {
		object.SetNamespace("")
		return nil
	}
	object.SetNamespace(cmp.Or(object.GetNamespace(), name))
	if n.IsRequired && object.GetNamespace() != name {
		return manifest.Errors{document.ErrorAt("metadata.namespace", fmt.Errorf("is %q, but --namespace is %q", object.GetNamespace(), name))}
	}
	return nil
}

// Locate is Place for an object that must have a name too.
func (n Namespace) Locate(document manifest.Document) manifest.Errors {
	faults := n.Place(document)
	if document.Object.GetName() == "" {
		faults = append(faults, document.ErrorAt("metadata.name", errors.New("apply needs a name")))
	}
	return faults
}
