package testenv

import (
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/internal/kinds/allcrds"
)

// Wipe removes every object of our kinds, whatever finalizers it has.
func Wipe(t testing.TB, config *rest.Config) {
	t.Helper()
	for _, crd := range allcrds.All() {
		WipeResource(
			t,
			config,
			schema.GroupVersionResource{Group: crd.Spec.Group, Version: crd.Spec.Versions[0].Name, Resource: crd.Spec.Names.Plural},
		)
	}
}

// WipeResource removes every object of one resource, whatever finalizers it has.
func WipeResource(t testing.TB, config *rest.Config, resource schema.GroupVersionResource) {
	t.Helper()
	WipeNamespace(t, config, resource, metav1.NamespaceAll)
}

// WipeNamespace is WipeResource within one namespace.
func WipeNamespace(t testing.TB, config *rest.Config, resource schema.GroupVersionResource, namespace string) {
	t.Helper()
	ctx, all := Context(t), dynamic.NewForConfigOrDie(config).Resource(resource)
	list, err := all.Namespace(namespace).List(ctx, metav1.ListOptions{})
	if apierrors.IsNotFound(err) {
		return // The cluster lacks the kind.
	}
	for _, object := range Must(list, err)(t).Items {
		client := all.Namespace(object.GetNamespace())
		if len(object.GetFinalizers()) > 0 {
			Must(client.Patch(ctx, object.GetName(), types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{}))(t)
		}
		if object.GetDeletionTimestamp() == nil {
			require.NoError(t, client.Delete(ctx, object.GetName(), metav1.DeleteOptions{}))
		}
	}
}
