package status

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/await"
)

// lookAtObjects adds the objects of some files, and the pools of the classes among them.
func (c *Client) lookAtObjects(ctx context.Context, overview *Overview, selection Selection) error {
	byNamespace, classes := map[string]*Selection{"": {}}, sets.New[karpenterv1beta1.NodeClassReference]()
	for _, object := range selection.Objects {
		kind := object.GroupVersionKind()
		_, isOurs := kinds.Of(kind)
		isClass := strings.HasSuffix(kind.Kind, "NodeClass")
		if !isOurs && !isClass {
			continue
		}
		stored, err := c.stored(ctx, object)
		if err != nil {
			return err
		}
		if stored == nil || !hasAll(stored.Object["spec"], specToCompare(object)) {
			overview.Unapplied = append(overview.Unapplied, path.Join(kind.Kind, object.GetNamespace(), object.GetName()))
			continue
		}
		if isClass {
			classes.Insert(karpenterv1beta1.NodeClassReference{Group: kind.Group, Kind: kind.Kind, Name: object.GetName()})
			continue
		}
		namespace := stored.GetNamespace()
		byNamespace[namespace] = cmp.Or(byNamespace[namespace], &Selection{Namespace: namespace})
		byNamespace[namespace].Add(kind.Kind, object.GetName())
	}

	users, err := c.poolsOf(ctx, classes)
	if err != nil {
		return err
	}
	byNamespace[""].Pools = append(byNamespace[""].Pools, users...)
	for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
		if named := byNamespace[namespace]; named.isNamed() {
			if err := c.lookAt(ctx, overview, *named); err != nil {
				return err
			}
		}
	}
	return nil
}

// Add chooses an object by its kind and name.
func (s *Selection) Add(kind, name string) {
	switch kind {
	case kinds.OpenshiftNodePool:
		s.Pools = append(s.Pools, name)
	case kinds.BareMetalInstance:
		s.Instances = append(s.Instances, name)
	case kinds.BareMetalPool:
		s.HostPools = append(s.HostPools, name)
	case kinds.Order:
		s.Orders = append(s.Orders, name)
	}
}

func (s *Selection) isNamed() bool {
	return len(s.Pools)+len(s.Instances)+len(s.HostPools)+len(s.Orders) > 0
}

// stored returns nil if the cluster lacks the object or its kind.
func (c *Client) stored(ctx context.Context, object *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	kind := object.GroupVersionKind()
	resource, err := await.ResourceOf(ctx, c.kube.DiscoveryClient, kind)
	if resource == nil {
		return nil, err
	}
	namespace := ""
	if resource.Namespaced {
		namespace = cmp.Or(object.GetNamespace(), metav1.NamespaceDefault)
	}
	stored, err := c.dynamic.Resource(kind.GroupVersion().WithResource(resource.Name)).Namespace(namespace).Get(ctx, object.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return stored, err
}

// specToCompare leaves out what the hub and the power calls change in an instance, and what an apply of ours spells its own way.
func specToCompare(object *unstructured.Unstructured) any {
	spec, isObject := object.Object["spec"].(map[string]any)
	if !isObject || object.GetKind() != kinds.BareMetalInstance {
		return object.Object["spec"]
	}
	return map[string]any{"templateID": spec["templateID"]}
}

// hasAll says whether a stored value has all that a file gives. It may have more, such as defaults.
func hasAll(stored, given any) bool {
	switch given := given.(type) {
	case nil:
		return true
	case map[string]any:
		fields, _ := stored.(map[string]any)
		for name, value := range given {
			if !hasAll(fields[name], value) {
				return false
			}
		}
		return true
	case []any:
		// A list that merges by key may be stored in another order.
		items, _ := stored.([]any)
		return !slices.ContainsFunc(given, func(wanted any) bool {
			return !slices.ContainsFunc(items, func(item any) bool { return hasAll(item, wanted) })
		})
	default:
		return fmt.Sprint(stored) == fmt.Sprint(given)
	}
}

// poolsOf returns the names of the pools that name one of some classes.
func (c *Client) poolsOf(ctx context.Context, classes sets.Set[karpenterv1beta1.NodeClassReference]) (names []string, err error) {
	if classes.Len() == 0 {
		return nil, nil
	}
	pools, err := c.cs.KarpenterV1beta1().OpenshiftNodePools().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("find the pools of the classes: %w", err)
	}
	for _, pool := range pools.Items {
		if classes.Has(pool.Spec.Template.Spec.NodeClassRef) {
			names = append(names, pool.Name)
		}
	}
	return names, nil
}
