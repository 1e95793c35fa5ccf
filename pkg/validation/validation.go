// Package validation gives the API server's verdict on an object with no server. It runs the
// server's own defaulting, pruning, schema, list, metadata and CEL code on the embedded CRDs.
//
// Each function takes a typed or unstructured object, and never changes it. It returns the object as
// the server would store it, without server-made metadata, or nil if it could not be read at all.
// An unknown field is pruned and is an error, as with strict field validation.
package validation

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/ironpool-dev/ironpool/internal/server/offline"
)

// Create judges a new object. Its status is dropped. It may leave out its namespace, as a manifest may.
func Create(object runtime.Object) (*unstructured.Unstructured, field.ErrorList) {
	return offline.Create(object)
}

// Update judges a change from old. Transition rules apply, a fault that old had in an unchanged
// field is forgiven, and the status stays old's.
func Update(object, old runtime.Object) (*unstructured.Unstructured, field.ErrorList) {
	return offline.Update(object, old)
}

// UpdateStatus judges a write to the status subresource. All but the status stays old's.
func UpdateStatus(object, old runtime.Object) (*unstructured.Unstructured, field.ErrorList) {
	return offline.UpdateStatus(object, old)
}
