package seed

import (
	"fmt"
	"path"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	ourscheme "github.com/ironpool-dev/ironpool/clientset/versioned/scheme"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/server/builtin"
	"github.com/ironpool-dev/ironpool/internal/server/memserver"
)

// Unstructured returns a copy of an object, with its kind.
func Unstructured(server *memserver.Server, object runtime.Object) (*unstructured.Unstructured, error) {
	kind, err := kindOf(server, object)
	if err != nil {
		return nil, err
	}
	content, err := convert.To[map[string]any](object)
	if err != nil {
		return nil, fmt.Errorf("read %T: %w", object, err)
	}
	copied := &unstructured.Unstructured{Object: *content}
	copied.SetGroupVersionKind(kind)
	return copied, nil
}

// kindOf goes by an object's TypeMeta, or else by the name of its Go type.
func kindOf(server *memserver.Server, object runtime.Object) (schema.GroupVersionKind, error) {
	if kind := object.GetObjectKind().GroupVersionKind(); kind.Kind != "" && kind.Version != "" {
		return kind, nil
	}
	for _, scheme := range []*runtime.Scheme{builtin.Scheme(), ourscheme.Scheme} {
		if kinds, _, err := scheme.ObjectKinds(object); err == nil {
			return kinds[0], nil
		}
	}
	goType := reflect.TypeOf(object).Elem()
	kinds, err := server.CustomKinds(goType.Name())
	if err != nil {
		return schema.GroupVersionKind{}, err
	}
	if len(kinds) > 1 {
		kinds = slices.DeleteFunc(kinds, func(kind schema.GroupVersionKind) bool { return kind.Version != path.Base(goType.PkgPath()) })
	}
	if len(kinds) != 1 {
		return schema.GroupVersionKind{}, fmt.Errorf("cannot tell the kind of %T: give its CRD in CRDs, and set its APIVersion and Kind", object)
	}
	return kinds[0], nil
}
