// Package ssa applies objects of any kind by server-side apply, and says what that did.
// It keeps no inventory and prunes nothing: for those, use Flux or Argo CD.
package ssa

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/await"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/sdk/hostrules"
	"github.com/ironpool-dev/ironpool/internal/sdk/safewrite"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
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
	// config and httpClient make a REST client for each version of a group.
	config     *rest.Config
	httpClient *http.Client

	mu        sync.Mutex
	resources map[schema.GroupVersionKind]*metav1.APIResource
}

// NewForConfig returns a Client.
func NewForConfig(config *rest.Config) (*Client, error) {
	config = dynamic.ConfigFor(config)
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("make an apply client: %w", err)
	}
	dynamicClient, dynamicErr := dynamic.NewForConfigAndClient(config, httpClient)
	discoveryClient, discoveryErr := discovery.NewDiscoveryClientForConfigAndClient(config, httpClient)
	if err := errors.Join(dynamicErr, discoveryErr); err != nil {
		return nil, fmt.Errorf("make an apply client: %w", err)
	}
	return &Client{
		dynamic:    dynamicClient,
		discovery:  discoveryClient,
		config:     config,
		httpClient: httpClient,
		resources:  map[schema.GroupVersionKind]*metav1.APIResource{},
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

// ApplyManifest applies the objects of a YAML or JSON stream in their order, and none if the stream has a fault.
// name is the stream's name in errors. If it stops midway, it returns the results so far with its error.
func (c *Client) ApplyManifest(ctx context.Context, name string, in io.Reader, options metav1.ApplyOptions) (results []Result, err error) {
	documents, err := manifest.Read(name, in)
	if err != nil {
		return nil, err
	}
	for _, document := range documents {
		result, err := c.ApplyObject(ctx, document.Object, options)
		if err != nil {
			return results, err
		}
		results = append(results, result)
	}
	return results, nil
}

// ApplyObject applies exactly the fields of object. With no namespace it goes to "default", if its
// kind needs one. A kind that is not served yet is waited for until ctx ends. A BareMetalInstance
// keeps its host, and may not name one of its own. A fight over fields is a *ConflictError.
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
	if err := checkNoClaim(before, object); err != nil {
		return Result{}, err
	}
	after, err := c.send(ctx, object, options)
	if err != nil {
		return Result{}, err
	}
	if !existed || before.GetUID() != after.GetUID() {
		return Result{Action: Created, Object: after}, nil
	}
	// These are the client's own bookkeeping, and no change that the caller asked for.
	for _, key := range []string{hostrules.AnnotationConfigVersion, hostrules.AnnotationRestarted} {
		if note, noted := after.GetAnnotations()[key]; noted {
			before.SetAnnotations(labels.Merge(before.GetAnnotations(), labels.Set{key: note}))
		}
	}
	return compare(before, after, options.FieldManager)
}

// checkNoClaim refuses the manifest of an instance that names a host, as one does that was copied from another instance.
// stored is nil for a new object.
func checkNoClaim(stored, object *unstructured.Unstructured) error {
	if object.GroupVersionKind() != kinds.Named(kinds.BareMetalInstance).GroupVersionKind {
		return nil
	}
	live, liveErr := convert.To[osacv1alpha1.BareMetalInstance](stored)
	asked, askedErr := convert.To[osacv1alpha1.BareMetalInstance](object)
	if err := errors.Join(liveErr, askedErr); err != nil {
		return err
	}
	return hostrules.CheckNoClaim(live.Spec, asked.Spec)
}

// send applies an object that has been located.
func (c *Client) send(ctx context.Context, object *unstructured.Unstructured, options metav1.ApplyOptions) (*unstructured.Unstructured, error) {
	kind, config := object.GroupVersionKind(), *c.config
	config.GroupVersion, config.APIPath = new(kind.GroupVersion()), dynamic.LegacyAPIPathResolverFunc(kind)
	client, clientErr := rest.RESTClientForConfigAndClient(&config, c.httpClient)
	body, bodyErr := object.MarshalJSON()
	if err := errors.Join(clientErr, bodyErr); err != nil {
		return nil, err
	}
	c.mu.Lock()
	resource := c.resources[kind].Name
	c.mu.Unlock()
	answer := &unstructured.Unstructured{}
	write := safewrite.Write{Client: client, Resource: resource, Namespace: object.GetNamespace(), Options: options.ToPatchOptions(), Into: answer}
	return answer, write.Patch(ctx, object.GetName(), types.ApplyPatchType, body)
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
