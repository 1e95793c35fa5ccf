package shake

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/ironpool-dev/ironpool/internal/server/memserver"
	"github.com/ironpool-dev/ironpool/internal/server/seed"
)

// Create returns a step that creates an object. Like a seed, the object needs no apiVersion or kind if its Go type is named
// for a kind that the cluster has, and goes to "default" if it names no namespace.
func Create(object runtime.Object) Step {
	return on(object, func(ctx context.Context, client dynamic.ResourceInterface, given *unstructured.Unstructured) error {
		_, err := client.Create(ctx, given, metav1.CreateOptions{})
		return err
	})
}

// Patch returns a step that merges a patch, written in YAML or JSON, into the object of that kind and name.
func Patch(object runtime.Object, patch string) Step {
	return on(object, func(ctx context.Context, client dynamic.ResourceInterface, given *unstructured.Unstructured) error {
		body, err := yaml.YAMLToJSONStrict([]byte(patch))
		if err != nil {
			return fmt.Errorf("read the patch: %w", err)
		}
		_, err = client.Patch(ctx, given.GetName(), types.MergePatchType, body, metav1.PatchOptions{FieldValidation: metav1.FieldValidationStrict})
		return err
	})
}

// Delete returns a step that deletes the object of that kind and name.
func Delete(object runtime.Object) Step {
	return on(object, func(ctx context.Context, client dynamic.ResourceInterface, given *unstructured.Unstructured) error {
		return client.Delete(ctx, given.GetName(), metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
	})
}

func on(object runtime.Object, act func(context.Context, dynamic.ResourceInterface, *unstructured.Unstructured) error) Step {
	return func(ctx context.Context, config *rest.Config) error {
		server := memserver.Of(config)
		if server == nil {
			return errors.New("shake: the step was not given a fake cluster's own config")
		}
		given, err := seed.Unstructured(server, object)
		if err != nil {
			return err
		}
		mapping, err := server.Mapping(given.GroupVersionKind())
		if err != nil {
			return err
		}
		client, err := dynamic.NewForConfig(config)
		if err != nil {
			return err
		}
		if mapping.Scope.Name() != meta.RESTScopeNameNamespace {
			return act(ctx, client.Resource(mapping.Resource), given)
		}
		return act(ctx, client.Resource(mapping.Resource).Namespace(cmp.Or(given.GetNamespace(), metav1.NamespaceDefault)), given)
	}
}
