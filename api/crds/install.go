package crds

import (
	"context"
	"encoding/json"
	"errors"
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
	"k8s.io/klog/v2"

	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/await"
)

const fieldManager = "ironpool"

var errOtherVersion = errors.New("the cluster has its own, which does not serve")

// Install puts the given CRDs, or else All, on a cluster and waits until they are served.
// It creates or updates OpenshiftNodePool's, and Order's if that is given. Any other belongs to another project, so it is
// created when missing and never changed. If the cluster has one of those only in another version,
// as older OpenShift releases do, that is logged and the kind is not served.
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
		if _, inTable := kinds.At(schema.ParseGroupResource(crd.Name)); inTable && errors.Is(err, errOtherVersion) {
			klog.FromContext(ctx).Info("Leaving a CRD that the cluster has in another version", "name", crd.Name, "notServed", version)
			continue
		}
		if err != nil {
			return fmt.Errorf("install CRD %q: %w", crd.Name, err)
		}
		resources = append(resources, schema.GroupVersionResource{Group: crd.Spec.Group, Version: version, Resource: crd.Spec.Names.Plural})
	}
	return await.Served(ctx, config, resources...)
}

func install(
	ctx context.Context,
	client apiextensionsclient.CustomResourceDefinitionInterface,
	crd *apiextensionsv1.CustomResourceDefinition,
	version string,
) error {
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
		return fmt.Errorf("%w %s", errOtherVersion, version)
	}
	return nil
}
