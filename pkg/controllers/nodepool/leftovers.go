package nodepool

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ironpool-dev/ironpool"
	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

// warnOfAdditions tells of what an uninstall leaves in the NodePools' templates.
func warnOfAdditions(ctx context.Context, config *rest.Config, warn func(string)) error {
	ours, ourErr := ironpool.NewForConfig(config)
	theirs, theirErr := karpenter.NewForConfig(config)
	if err := errors.Join(ourErr, theirErr); err != nil {
		return err
	}
	pools, ourErr := ours.KarpenterV1beta1().OpenshiftNodePools().List(ctx, metav1.ListOptions{})
	nodePools, theirErr := theirs.NodePools().List(ctx, metav1.ListOptions{})
	if err := errors.Join(ourErr, theirErr); err != nil {
		return client.IgnoreNotFound(err)
	}
	byName := map[string]*karpv1.NodePool{}
	for i := range nodePools.Items {
		byName[nodePools.Items[i].Name] = &nodePools.Items[i]
	}
	for _, pool := range pools.Items {
		nodePool := byName[pool.Name]
		if nodePool == nil || !metav1.IsControlledBy(nodePool, &pool) {
			continue
		}
		if added := describeAdditions(pool.Spec.Template, nodePool.Spec.Template); len(added) > 0 {
			warn(fmt.Sprintf("NodePool/%s has %s from the controller. Put that into its manifest: to take it away replaces its nodes",
				pool.Name, strings.Join(added, ", ")))
		}
	}
	return nil
}

func describeAdditions(asked karpenterv1beta1.NodeClaimTemplate, rendered karpv1.NodeClaimTemplate) (added []string) {
	describe := func(what string, asked, rendered map[string]string) {
		for _, key := range slices.Sorted(maps.Keys(rendered)) {
			if _, own := asked[key]; !own {
				added = append(added, fmt.Sprintf("the template %s %s=%s", what, key, rendered[key]))
			}
		}
	}
	describe("label", asked.Metadata.Labels, rendered.Labels)
	describe("annotation", asked.Metadata.Annotations, rendered.Annotations)
	if class := rendered.Spec.NodeClassRef.Name; class != asked.Spec.NodeClassRef.Name {
		added = append(added, "the node class "+class)
	}
	return added
}
