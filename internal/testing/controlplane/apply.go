package controlplane

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"

	"github.com/ironpool-dev/ironpool/internal/await"
	"github.com/ironpool-dev/ironpool/internal/yamldoc"
)

// ApplyFile applies a manifest, given by its path in the checkout.
func (p *Plane) ApplyFile(ctx context.Context, path string) error {
	root, err := checkout()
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
	client, err := dynamic.NewForConfig(p.Config)
	if err != nil {
		return err
	}
	for _, document := range documents {
		object := document.Object
		resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
		if err := await.Served(ctx, p.Config, resource); err != nil {
			return err
		}
		options := metav1.ApplyOptions{FieldManager: "controlplane", Force: true}
		if _, err := client.Resource(resource).Namespace(object.GetNamespace()).Apply(ctx, object.GetName(), object, options); err != nil {
			return fmt.Errorf("apply %s %q: %w", object.GetKind(), object.GetName(), err)
		}
	}
	return nil
}
