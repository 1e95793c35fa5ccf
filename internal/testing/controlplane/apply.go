package controlplane

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ironpool-dev/ironpool/api/crds"
	"github.com/ironpool-dev/ironpool/internal/sdk/await"
	"github.com/ironpool-dev/ironpool/internal/sdk/yamldoc"
	"github.com/ironpool-dev/ironpool/internal/testing/programs"
)

// ApplyFile applies a manifest, given by its path in the checkout.
func (p *Plane) ApplyFile(ctx context.Context, path string) error {
	root, err := programs.Checkout()
	if err != nil {
		return err
	}
	text, err := os.ReadFile(filepath.Join(root, path))
	if err != nil {
		return err
	}
	return p.Apply(ctx, string(text))
}

// Apply applies YAML documents of any kinds, by force and with strict field validation.
func (p *Plane) Apply(ctx context.Context, text string) error {
	documents, faults := yamldoc.Read(strings.NewReader(text))
	if len(faults) > 0 {
		return faults[0]
	}
	kube, err := client.New(p.Config, client.Options{FieldOwner: "controlplane"})
	if err != nil {
		return err
	}
	for _, document := range documents {
		if err := applyOnceServed(ctx, kube, document.Object); err != nil {
			return fmt.Errorf("apply %s %q: %w", document.Object.GetKind(), document.Object.GetName(), err)
		}
	}
	return nil
}

func applyOnceServed(ctx context.Context, kube client.Client, object *unstructured.Unstructured) error {
	return await.Until(ctx, func(ctx context.Context) (bool, error) {
		err := kube.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.ForceOwnership)
		if meta.IsNoMatchError(err) {
			return false, await.Again(err)
		}
		return true, err
	})
}

// UpgradeCRDs puts other CRDs in the place of those of the same names. It deletes the old ones and their objects first,
// since a server does not say when a changed schema has taken effect.
func (p *Plane) UpgradeCRDs(ctx context.Context, definitions ...*apiextensionsv1.CustomResourceDefinition) error {
	stored := apiextensionsclient.NewForConfigOrDie(p.Config).CustomResourceDefinitions()
	for _, crd := range definitions {
		err := await.Until(ctx, func(ctx context.Context) (bool, error) {
			err := stored.Delete(ctx, crd.Name, metav1.DeleteOptions{})
			if apierrors.IsNotFound(err) {
				return true, nil
			}
			return false, await.Again(err)
		})
		if err != nil {
			return err
		}
	}
	return crds.Install(ctx, p.Config, definitions...)
}

// AcceptAnyTime takes the format off the time of a CRD's conditions, so that a test can store an object that does not decode.
// A real server takes a moment to heed that.
func (p *Plane) AcceptAnyTime(ctx context.Context, crdName string) error {
	const patch = `[{"op":"remove","path":` +
		`"/spec/versions/0/schema/openAPIV3Schema/properties/status/properties/conditions/items/properties/lastTransitionTime/format"}]`
	stored := apiextensionsclient.NewForConfigOrDie(p.Config).CustomResourceDefinitions()
	_, err := stored.Patch(ctx, crdName, types.JSONPatchType, []byte(patch), metav1.PatchOptions{})
	return err
}
