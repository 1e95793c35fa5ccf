// Package audit answers whether every Karpenter NodePool of a cluster boots an approved image, such as
// a FIPS one. It passes only on positive evidence, and it knows images only on an EC2NodeClass.
package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ironpool-dev/ironpool/internal/sdk/await"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

// Report is the outcome of an audit.
type Report struct {
	Pools []Pool `json:"pools"`
	// UncoveredNodes belong to no pool, as bootstrap nodes do. The audit says nothing of their images.
	UncoveredNodes []string `json:"uncoveredNodes,omitempty"`
}

// Pool is the verdict on one NodePool. It passed if it has no findings.
type Pool struct {
	Name string `json:"name"`
	// NodeClass is the class that it refers to, as Kind.group/name.
	NodeClass string   `json:"nodeClass"`
	Findings  []string `json:"findings,omitempty"`
}

// Passed says whether there are pools, and none has a finding.
func (r Report) Passed() bool {
	return len(r.Pools) > 0 && !slices.ContainsFunc(r.Pools, func(pool Pool) bool { return len(pool.Findings) > 0 })
}

// Run audits a cluster, and writes nothing. What it could not read is an error, never a finding.
func Run(ctx context.Context, config *rest.Config, policy Policy) (Report, error) {
	report, err := run(ctx, config, policy)
	if err != nil {
		return Report{}, fmt.Errorf("audit: %w", err)
	}
	return report, nil
}

func run(ctx context.Context, config *rest.Config, policy Policy) (Report, error) {
	karpenterClient, karpenterErr := karpenter.NewForConfig(config)
	dynamicClient, dynamicErr := dynamic.NewForConfig(config)
	discoveryClient, discoveryErr := discovery.NewDiscoveryClientForConfig(config)
	metadataClient, metadataErr := metadata.NewForConfig(config)
	if err := cmp.Or(policy.Validate(), karpenterErr, dynamicErr, discoveryErr, metadataErr); err != nil {
		return Report{}, err
	}
	nodePools, err := karpenterClient.NodePools().List(ctx, metav1.ListOptions{})
	if err != nil {
		return Report{}, fmt.Errorf("list NodePools: %w", err)
	}
	nodes, err := metadataClient.Resource(corev1.SchemeGroupVersion.WithResource("nodes")).List(ctx, metav1.ListOptions{})
	if err != nil {
		return Report{}, fmt.Errorf("list nodes: %w", err)
	}

	report, judged := Report{Pools: []Pool{}}, map[karpv1.NodeClassReference][]string{}
	for _, nodePool := range nodePools.Items {
		ref := *cmp.Or(nodePool.Spec.Template.Spec.NodeClassRef, &karpv1.NodeClassReference{})
		pool := Pool{Name: nodePool.Name, NodeClass: ref.Kind + "." + ref.Group + "/" + ref.Name}
		if _, known := judged[ref]; !known {
			class, err := readClass(ctx, discoveryClient, dynamicClient, ref)
			if err == nil {
				judged[ref], err = policy.judge(class)
			}
			if err != nil {
				return Report{}, fmt.Errorf("read %s: %w", pool.NodeClass, err)
			}
		}
		pool.Findings = slices.Clone(judged[ref])
		report.Pools = append(report.Pools, pool)
	}
	for _, node := range nodes.Items {
		if !slices.ContainsFunc(report.Pools, func(pool Pool) bool { return pool.Name == node.Labels[karpv1.NodePoolLabelKey] }) {
			report.UncoveredNodes = append(report.UncoveredNodes, node.Name)
		}
	}
	return report, nil
}

// readClass returns nil if no object has exactly that group, kind and name.
func readClass(
	ctx context.Context,
	discoveryClient *discovery.DiscoveryClient,
	client dynamic.Interface,
	ref karpv1.NodeClassReference,
) (*unstructured.Unstructured, error) {
	var group metav1.APIGroup
	if len(rest.IsValidPathSegmentName(ref.Group)) > 0 || len(rest.IsValidPathSegmentName(ref.Name)) > 0 {
		return nil, nil
	}
	if err := discoveryClient.RESTClient().Get().AbsPath("/apis", ref.Group).Do(ctx).Into(&group); err != nil {
		return nil, ignoreNotFound(err)
	}
	for _, version := range group.Versions {
		groupVersion := schema.GroupVersion{Group: ref.Group, Version: version.Version}
		resource, err := await.ResourceOf(ctx, discoveryClient, groupVersion.WithKind(ref.Kind))
		if err != nil {
			return nil, err
		}
		if resource != nil {
			class, err := client.Resource(groupVersion.WithResource(resource.Name)).Get(ctx, ref.Name, metav1.GetOptions{})
			return class, ignoreNotFound(err)
		}
	}
	return nil, nil
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
