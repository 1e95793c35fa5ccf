package crds

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/internal/await"
	"github.com/ironpool-dev/ironpool/internal/kinds"
)

const fieldManager = "ironpool"

// Install puts the given CRDs, or else All, on a cluster and waits until they are served.
// It creates or updates OpenshiftNodePool's. Any other belongs to another project, so it is
// created when missing and never changed.
func Install(ctx context.Context, config *rest.Config, definitions ...*apiextensionsv1.CustomResourceDefinition) error {
	if len(definitions) == 0 {
		definitions = All()
	}
	client, err := apiextensionsclient.NewForConfig(config)
	if err != nil {
		return fmt.Errorf("install CRDs: %w", err)
	}
	var resources []schema.GroupVersionResource
	for _, crd := range definitions {
		version, err := apihelpers.GetCRDStorageVersion(crd)
		if err == nil {
			err = install(ctx, client.CustomResourceDefinitions(), crd, version)
		}
		if err != nil {
			return fmt.Errorf("install CRD %q: %w", crd.Name, err)
		}
		resources = append(resources, schema.GroupVersionResource{Group: crd.Spec.Group, Version: version, Resource: crd.Spec.Names.Plural})
	}
	return await.Served(ctx, config, resources...)
}

func install(ctx context.Context, client apiextensionsclient.CustomResourceDefinitionInterface, crd *apiextensionsv1.CustomResourceDefinition, version string) error {
	if kind, _ := kinds.At(schema.ParseGroupResource(crd.Name)); kind.Owned {
		body, err := json.Marshal(crd)
		if err != nil {
			return err
		}
		_, err = client.Patch(ctx, crd.Name, types.ApplyPatchType, body, metav1.PatchOptions{FieldManager: fieldManager, Force: new(true)})
		return err
	}
	existing, err := client.Get(ctx, crd.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		existing, err = client.Create(ctx, crd, metav1.CreateOptions{FieldManager: fieldManager})
	}
	if apierrors.IsAlreadyExists(err) {
		existing, err = client.Get(ctx, crd.Name, metav1.GetOptions{})
	}
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(existing.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
		return v.Name == version && v.Served
	}) {
		return fmt.Errorf("the cluster has its own, which does not serve %s", version)
	}
	return nil
}
