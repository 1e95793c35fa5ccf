// Package ssa applies objects of any kind by server-side apply, and says what that did.
// It keeps no inventory and prunes nothing: for those, use Flux or Argo CD.
package ssa

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	osacclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/await"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/sdk/hostrules"
)

// Action is what an apply did, or in a dry run would do.
type Action string

// The actions. A change of only who owns a field is Configured.
const (
	Created    Action = "created"
	Configured Action = "configured"
	Unchanged  Action = "unchanged"
)

// Result is the outcome of an apply.
type Result struct {
	Action Action
	// Object is what the server returned.
	Object *unstructured.Unstructured
	// Changes are the fields that differ from before, if the object was Configured.
	Changes []Change
}

// Client applies to one cluster. It is safe for concurrent use.
type Client struct {
	dynamic   dynamic.Interface
	discovery *discovery.DiscoveryClient
	osac      osacclient.OsacV1alpha1Interface

	mu        sync.Mutex
	resources map[schema.GroupVersionKind]*metav1.APIResource
}

// NewForConfig returns a Client.
func NewForConfig(config *rest.Config) (*Client, error) {
	dynamicClient, dynamicErr := dynamic.NewForConfig(config)
	discoveryClient, discoveryErr := discovery.NewDiscoveryClientForConfig(config)
	osac, osacErr := osacclient.NewForConfig(config)
	if err := cmp.Or(dynamicErr, discoveryErr, osacErr); err != nil {
		return nil, fmt.Errorf("make an apply client: %w", err)
	}
	return &Client{
		dynamic:   dynamicClient,
		discovery: discoveryClient,
		osac:      osac,
		resources: map[schema.GroupVersionKind]*metav1.APIResource{},
	}, nil
}

// Apply is ApplyObject for an apply builder, ours or client-go's.
func (c *Client) Apply(ctx context.Context, builder runtime.ApplyConfiguration, options metav1.ApplyOptions) (Result, error) {
	object, err := convert.To[unstructured.Unstructured](builder)
	if err != nil {
		return Result{}, fmt.Errorf("apply %T: %w", builder, err)
	}
	return c.ApplyObject(ctx, object, options)
}

// ApplyObject applies exactly the fields of object. With no namespace it goes to "default", if its
// kind needs one. A kind that is not served yet is waited for until ctx ends. A BareMetalInstance goes
// through baremetal.Apply, so its host is safe. A fight over fields is a *ConflictError.
func (c *Client) ApplyObject(ctx context.Context, object *unstructured.Unstructured, options metav1.ApplyOptions) (Result, error) {
	result, err := c.apply(ctx, object, options)
	if conflict := asConflict(object, err); conflict != nil {
		return Result{}, conflict
	}
	if err != nil {
		return Result{}, fmt.Errorf("apply %s %q: %w", object.GetKind(), object.GetName(), err)
	}
	return result, nil
}

func (c *Client) apply(ctx context.Context, object *unstructured.Unstructured, options metav1.ApplyOptions) (Result, error) {
	client, object, err := c.locate(ctx, object)
	if err != nil {
		return Result{}, err
	}
	before, err := client.Get(ctx, object.GetName(), metav1.GetOptions{})
	existed := err == nil
	if !existed && !apierrors.IsNotFound(err) {
		return Result{}, err
	}
	var after *unstructured.Unstructured
	err = applyEmptied(ctx, object, func(ctx context.Context, object *unstructured.Unstructured) (err error) {
		if object.GroupVersionKind() == kinds.Named(kinds.BareMetalInstance).GroupVersionKind {
			after, err = c.applyInstance(ctx, client, object, options)
		} else {
			after, err = client.Apply(ctx, object.GetName(), object, options)
		}
		return err
	})
	if err != nil {
		return Result{}, err
	}
	if !existed || before.GetUID() != after.GetUID() {
		return Result{Action: Created, Object: after}, nil
	}
	if note, noted := after.GetAnnotations()[hostrules.AnnotationConfigVersion]; noted {
		// That is baremetal.Apply's own bookkeeping, and no change that the caller asked for.
		if err := unstructured.SetNestedField(before.Object, note, "metadata", "annotations", hostrules.AnnotationConfigVersion); err != nil {
			return Result{}, err
		}
	}
	return compare(before, after, options.FieldManager)
}

// locate returns the client for an object, and a copy of it with the right namespace.
func (c *Client) locate(
	ctx context.Context,
	object *unstructured.Unstructured,
) (dynamic.ResourceInterface, *unstructured.Unstructured, error) {
	kind := object.GroupVersionKind()
	if kind.Kind == "" || kind.Version == "" || object.GetName() == "" {
		return nil, nil, errors.New("it needs an apiVersion, a kind and a name")
	}
	c.mu.Lock()
	resource := c.resources[kind]
	c.mu.Unlock()
	if resource == nil {
		err := await.Until(ctx, func(ctx context.Context) (_ bool, err error) {
			resource, err = await.ResourceOf(ctx, c.discovery, kind)
			return resource != nil, err
		})
		if err != nil {
			return nil, nil, fmt.Errorf("wait until its CRD is served: %w", err)
		}
	}
	c.mu.Lock()
	c.resources[kind] = resource
	c.mu.Unlock()

	namespace := ""
	if resource.Namespaced {
		namespace = cmp.Or(object.GetNamespace(), metav1.NamespaceDefault)
	}
	object, err := convert.Unstructured(object)
	if err != nil {
		return nil, nil, err
	}
	object.SetNamespace(namespace)
	return c.dynamic.Resource(kind.GroupVersion().WithResource(resource.Name)).Namespace(namespace), object, nil
}
