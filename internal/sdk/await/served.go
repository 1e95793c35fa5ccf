package await

import (
	"context"
	"fmt"
	"slices"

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
		for {
			served, err := IsServed(ctx, config, resource)
			if served {
				break
			}
			if err == nil || Transient(err) {
				err = Pause(ctx, err)
			}
			if err != nil {
				return fmt.Errorf("wait until %s is served: %w", resource.GroupResource(), err)
			}
		}
	}
	return nil
}
