// Package served asks discovery which resource serves a kind.
package served

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
)

// Kind returns the resource of exactly that kind, or nil if the server has none.
func Kind(ctx context.Context, client *discovery.DiscoveryClient, kind schema.GroupVersionKind) (*metav1.APIResource, error) {
	list, err := client.ServerResourcesForGroupVersionWithContext(ctx, kind.GroupVersion().String())
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("discover %s: %w", kind.GroupVersion(), err)
	}
	for _, resource := range list.APIResources {
		if resource.Kind == kind.Kind && !strings.Contains(resource.Name, "/") {
			return &resource, nil
		}
	}
	return nil, nil
}
