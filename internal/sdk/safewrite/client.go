package safewrite

import (
	"context"
	"encoding/json"
	"fmt"
	"path"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/gentype"
	"k8s.io/client-go/rest"
)

type (
	object interface {
		runtime.Object
		metav1.Object
	}
	builder interface {
		comparable
		GetName() *string
	}
)

// Client is the generic part of a generated typed client, with safe writes in place of client-go's.
type Client[T object, L runtime.Object, B builder] struct {
	*gentype.ClientWithListAndApply[T, L, B]

	resource  string
	newObject func() T
}

// NewClient takes what gentype.NewClientWithListAndApply does.
func NewClient[T object, L runtime.Object, B builder](
	resource string, client rest.Interface, parameters runtime.ParameterCodec, namespace string, newObject func() T, newList func() L,
) *Client[T, L, B] {
	stock := gentype.NewClientWithListAndApply[T, L, B](resource, client, parameters, namespace, newObject, newList)
	return &Client[T, L, B]{ClientWithListAndApply: stock, resource: resource, newObject: newObject}
}

func (c *Client[T, L, B]) write(into T, subresource string, options metav1.PatchOptions) Write {
	return Write{Client: c.GetClient(), Resource: c.resource, Namespace: c.GetNamespace(), Subresource: subresource, Options: options, Into: into}
}

// Create fails on a field that the cluster's CRD lacks.
func (c *Client[T, L, B]) Create(ctx context.Context, object T, options metav1.CreateOptions) (T, error) {
	result := c.newObject()
	return result, c.write(result, "", OfCreate(options)).Create(ctx, object)
}

// Update changes only what the caller has changed.
func (c *Client[T, L, B]) Update(ctx context.Context, object T, options metav1.UpdateOptions) (T, error) {
	result := c.newObject()
	return result, c.write(result, "", OfUpdate(options)).Update(ctx, object)
}

// UpdateStatus changes only what the caller has changed.
func (c *Client[T, L, B]) UpdateStatus(ctx context.Context, object T, options metav1.UpdateOptions) (T, error) {
	result := c.newObject()
	return result, c.write(result, "status", OfUpdate(options)).Update(ctx, object)
}

// Patch sends any patch but an apply as it is written.
func (c *Client[T, L, B]) Patch(
	ctx context.Context, name string, patchType types.PatchType, patch []byte, options metav1.PatchOptions, subresources ...string,
) (T, error) {
	result := c.newObject()
	return result, c.write(result, path.Join(subresources...), options).Patch(ctx, name, patchType, patch)
}

// Apply keeps the host of a BareMetalInstance.
func (c *Client[T, L, B]) Apply(ctx context.Context, config B, options metav1.ApplyOptions) (T, error) {
	return c.apply(ctx, config, options)
}

// ApplyStatus is Apply for the status.
func (c *Client[T, L, B]) ApplyStatus(ctx context.Context, config B, options metav1.ApplyOptions) (T, error) {
	return c.apply(ctx, config, options, "status")
}

func (c *Client[T, L, B]) apply(ctx context.Context, config B, options metav1.ApplyOptions, subresources ...string) (T, error) {
	var none T
	if config == *new(B) || config.GetName() == nil {
		return none, fmt.Errorf("apply %s: the builder is nil, or has no name", c.resource)
	}
	body, err := json.Marshal(config)
	if err != nil {
		return none, err
	}
	return c.Patch(ctx, *config.GetName(), types.ApplyPatchType, body, options.ToPatchOptions(), subresources...)
}
