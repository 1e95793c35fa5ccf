package plan

import (
	"cmp"
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/gentype"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/await"
)

// find returns an object as it would be once the files are applied, or nil if it would not exist.
func (p *planner) find(ctx context.Context, resource schema.GroupVersionResource, key objectKey) (*unstructured.Unstructured, error) {
	if planned := p.planned[key]; planned != nil {
		return cmp.Or(planned.applied, planned.file), nil
	}
	if found, hasLooked := p.looked[key]; hasLooked {
		return found, nil
	}
	found, err := orNil(p.dynamic.Resource(resource).Namespace(key.namespace).Get(ctx, key.name, metav1.GetOptions{}))
	if err == nil {
		p.looked[key] = found
	}
	return found, err
}

func (p *planner) list(ctx context.Context, resource schema.GroupVersionResource, namespace string) ([]*unstructured.Unstructured, error) {
	list, err := orNil(p.dynamic.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{}))
	if list == nil {
		return nil, err
	}
	return gentype.ToPointerSlice(list.Items), nil
}

// discover goes on without a group that does not answer. Such a one is an aggregated API, and has no pool, class or host.
func (p *planner) discover(context.Context) ([]*metav1.APIResourceList, error) {
	lists, err := p.kube.ServerPreferredResources()
	if discovery.IsGroupDiscoveryFailedError(err) {
		return lists, nil
	}
	return lists, err
}

// resourcesOf returns where the cluster serves some kinds, in a fixed order.
func (p *planner) resourcesOf(isWanted func(schema.GroupKind) bool) ([]schema.GroupVersionResource, error) {
	return p.resourcesWhere(func(kind schema.GroupKind, _ metav1.APIResource) bool { return isWanted(kind) })
}

func (p *planner) resourcesWhere(isWanted func(schema.GroupKind, metav1.APIResource) bool) (resources []schema.GroupVersionResource, err error) {
	lists, err := p.resources()
	for _, list := range lists {
		version, err := schema.ParseGroupVersion(list.GroupVersion)
		if err != nil {
			return nil, err
		}
		for _, resource := range list.APIResources {
			if isWanted(version.WithKind(resource.Kind).GroupKind(), resource) {
				resources = append(resources, version.WithResource(resource.Name))
			}
		}
	}
	slices.SortFunc(resources, func(a, b schema.GroupVersionResource) int { return strings.Compare(a.String(), b.String()) })
	return resources, err
}

// ignoreUnserved drops the error of listing one of our kinds on a cluster that lacks it. To a role with no right to it, the server says Forbidden.
func (p *planner) ignoreUnserved(ctx context.Context, kind string, listErr error) error {
	if !apierrors.IsNotFound(listErr) && !apierrors.IsForbidden(listErr) {
		return listErr
	}
	resource, err := await.ResourceOf(ctx, p.kube.DiscoveryClient, kinds.Named(kind).GroupVersionKind)
	if resource == nil {
		return err
	}
	return listErr
}

func (p *planner) listPools(ctx context.Context) ([]karpenterv1beta1.OpenshiftNodePool, error) {
	list, err := p.cs.KarpenterV1beta1().OpenshiftNodePools().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, p.ignoreUnserved(ctx, kinds.OpenshiftNodePool, err)
	}
	return list.Items, nil
}

// ordersIn lists the orders of each namespace once.
func (p *planner) ordersIn(ctx context.Context, namespace string) ([]fulfillmentv1alpha1.Order, error) {
	if stored, hasListed := p.orders[namespace]; hasListed {
		return stored, nil
	}
	list, err := p.cs.FulfillmentV1alpha1().Orders(namespace).List(ctx, metav1.ListOptions{})
	if err == nil {
		p.orders[namespace] = list.Items
		return list.Items, nil
	}
	if err := p.ignoreUnserved(ctx, kinds.Order, err); err != nil {
		return nil, err
	}
	p.orders[namespace] = nil
	return nil, nil
}

// listNodePools returns them by name.
func (p *planner) listNodePools(ctx context.Context) (map[string]*karpv1.NodePool, error) {
	list, err := orNil(p.karpenter.NodePools().List(ctx, metav1.ListOptions{}))
	if err != nil || list == nil {
		return nil, err
	}
	nodePools := map[string]*karpv1.NodePool{}
	for _, nodePool := range list.Items {
		nodePools[nodePool.Name] = &nodePool
	}
	return nodePools, nil
}

// listClaims returns the claims by NodePool.
func (p *planner) listClaims(ctx context.Context) (map[string][]*karpv1.NodeClaim, error) {
	list, err := orNil(p.karpenter.NodeClaims().List(ctx, metav1.ListOptions{}))
	if err != nil || list == nil {
		return nil, err
	}
	claims := map[string][]*karpv1.NodeClaim{}
	for _, claim := range list.Items {
		pool := claim.Labels[karpv1.NodePoolLabelKey]
		claims[pool] = append(claims[pool], &claim)
	}
	return claims, nil
}

// listNodes returns the Nodes by NodePool. With no right to list them, a pool's status has to tell what they run.
func (p *planner) listNodes(ctx context.Context) (map[string][]*corev1.Node, error) {
	list, err := p.kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: karpv1.NodePoolLabelKey})
	if apierrors.IsForbidden(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	nodes := map[string][]*corev1.Node{}
	for _, node := range list.Items {
		pool := node.Labels[karpv1.NodePoolLabelKey]
		nodes[pool] = append(nodes[pool], &node)
	}
	return nodes, nil
}
