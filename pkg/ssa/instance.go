package ssa

import (
	"context"
	"errors"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/builder"

	"github.com/ironpool-dev/ironpool/api/crds"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	osacac "github.com/ironpool-dev/ironpool/applyconfiguration/osac/v1alpha1"
	osacclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/sdk/threeway"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
)

var instanceShape = sync.OnceValue(func() threeway.Shape {
	return threeway.ShapeOf(&osacv1alpha1.BareMetalInstance{}, *crds.BareMetalInstance().Spec.Versions[0].Schema.OpenAPIV3Schema)
})

// applyInstance applies a BareMetalInstance through baremetal.Apply, which keeps its host.
func (c *Client) applyInstance(
	ctx context.Context, client dynamic.ResourceInterface, object *unstructured.Unstructured, options metav1.ApplyOptions,
) (*unstructured.Unstructured, error) {
	builder, err := convert.To[osacac.BareMetalInstanceApplyConfiguration](object)
	if err != nil {
		return nil, err
	}
	sender := &wholeSender{BareMetalInstanceInterface: c.osac.BareMetalInstances(object.GetNamespace()), client: client}
	if sender.given, err = threeway.Encoded(object); err != nil {
		return nil, err
	}
	if sender.known, err = threeway.Encoded(builder); err != nil {
		return nil, err
	}
	if _, err := baremetal.Apply(ctx, sender, builder, options); err != nil {
		return nil, errors.Unwrap(err) // The caller names the object.
	}
	return sender.answer, nil
}

// wholeSender is a typed client whose Apply also sends the fields that the builder lacks. The hub may know them.
type wholeSender struct {
	osacclient.BareMetalInstanceInterface
	client dynamic.ResourceInterface
	// given is the caller's object, and known is the part of it that a builder can hold.
	given, known threeway.Object
	answer       *unstructured.Unstructured
}

func (s *wholeSender) Apply(
	ctx context.Context, builder *osacac.BareMetalInstanceApplyConfiguration, options metav1.ApplyOptions,
) (*osacv1alpha1.BareMetalInstance, error) {
	edited, err := threeway.Encoded(builder)
	if err != nil {
		return nil, err
	}
	whole, err := threeway.Merge(instanceShape(), s.given, s.known, edited)
	if err != nil {
		return nil, err
	}
	if s.answer, err = s.client.Apply(ctx, *builder.Name, &unstructured.Unstructured{Object: whole}, options); err != nil {
		return nil, err
	}
	return convert.To[osacv1alpha1.BareMetalInstance](s.answer)
}
