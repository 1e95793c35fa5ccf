package await

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
)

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
