package await

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
)

// IsServed asks discovery, which needs no permission, whether the server has a resource.
func IsServed(ctx context.Context, config *rest.Config, resource schema.GroupVersionResource) (bool, error) {
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return false, err
	}
	resources, err := resourcesOf(ctx, client, resource.GroupVersion())
	return slices.ContainsFunc(resources, func(r metav1.APIResource) bool { return r.Name == resource.Resource }), err
}

// Served waits until the server has all the resources.
func Served(ctx context.Context, config *rest.Config, resources ...schema.GroupVersionResource) error {
	for _, resource := range resources {
		if err := Until(ctx, func(ctx context.Context) (bool, error) { return IsServed(ctx, config, resource) }); err != nil {
			return fmt.Errorf("wait until %s is served: %w", resource.GroupResource(), err)
		}
	}
	return nil
}

// ResourceOf returns the resource of exactly that kind, or nil if the server has none.
func ResourceOf(ctx context.Context, client *discovery.DiscoveryClient, kind schema.GroupVersionKind) (*metav1.APIResource, error) {
	resources, err := resourcesOf(ctx, client, kind.GroupVersion())
	for _, resource := range resources {
		if resource.Kind == kind.Kind && !strings.Contains(resource.Name, "/") {
			return &resource, nil
		}
	}
	return nil, err
}

// resourcesOf returns none for a version that is not served. It makes the request itself, since in
// Kubernetes 0.36 the discovery client takes no context.
func resourcesOf(ctx context.Context, client *discovery.DiscoveryClient, version schema.GroupVersion) ([]metav1.APIResource, error) {
	prefix := "/apis"
	if version.Group == "" {
		prefix = "/api"
	}
	var list metav1.APIResourceList
	if err := client.RESTClient().Get().AbsPath(prefix, version.String()).Do(ctx).Into(&list); err != nil && !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("discover %s: %w", version, err)
	}
	return list.APIResources, nil
}
