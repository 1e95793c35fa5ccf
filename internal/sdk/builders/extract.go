// Package builders has what the generated apply builders call.
package builders

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/ironpool-dev/ironpool/internal/sdk/gotype"
)

var (
	// ErrNoManagedFields is wrapped when a stored object does not say who owns its fields.
	ErrNoManagedFields = errors.New("it has no managedFields: read it with a client or cache that keeps them")
	// ErrUnknownField is wrapped when the manager owns a field that the Go type lacks.
	ErrUnknownField = errors.New("this build lacks that field, so an apply of the builder would remove it: upgrade, or use another field manager")
)

// ExtractInto is managedfields.ExtractInto, but fails where the builder would lack a field that the manager owns.
// To apply such a builder removes that field, be it a finalizer.
//
// An object that no server has stored, such as a seed of the generated fake, has no owners, and so gives an empty builder.
func ExtractInto(object runtime.Object, objectType typed.ParseableType, fieldManager string, builder any, subresource string) error {
	stored, err := meta.Accessor(object)
	if err != nil {
		return err
	}
	if err := checkOwned(stored, reflect.TypeOf(object), fieldManager, subresource); err != nil {
		return fmt.Errorf("extract the fields of %q: %w", stored.GetName(), err)
	}
	err = managedfields.ExtractInto(object, objectType, fieldManager, builder, subresource)
	if err != nil && strings.HasSuffix(err.Error(), "expected map, got <nil>") {
		// The object has none of the fields that the manager is said to own, as after a restore that dropped the status.
		return nil
	}
	return err
}

func checkOwned(stored metav1.Object, goType reflect.Type, fieldManager, subresource string) error {
	if stored.GetUID() != "" && stored.GetResourceVersion() != "" && len(stored.GetManagedFields()) == 0 {
		if created := stored.GetCreationTimestamp(); !created.IsZero() {
			return ErrNoManagedFields
		}
	}
	for _, entry := range stored.GetManagedFields() {
		isOwn := entry.Manager == fieldManager && entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == subresource
		if !isOwn || entry.FieldsV1 == nil {
			continue
		}
		var owned fieldTree
		if err := json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned); err != nil {
			return fmt.Errorf("read its managedFields: %w", err)
		}
		if unknown := owned.firstUnknown(goType, nil); unknown != nil {
			return fmt.Errorf("%q owns %s: %w", fieldManager, unknown, ErrUnknownField)
		}
	}
	return nil
}

// fieldTree is the format FieldsV1. A key is "f:" and a field's name, "." for the value itself, or else names an entry of a list.
type fieldTree map[string]fieldTree

func (f fieldTree) firstUnknown(goType reflect.Type, at *field.Path) *field.Path {
	if goType == nil || gotype.DecodesItself(goType) {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(f)) {
		childType, path := gotype.Entry(goType), at.Key(key)
		if name, isField := strings.CutPrefix(key, "f:"); isField {
			if childType, path = gotype.Field(goType, name), at.Child(name); childType == nil {
				return path
			}
		}
		if unknown := f[key].firstUnknown(childType, path); unknown != nil {
			return unknown
		}
	}
	return nil
}
