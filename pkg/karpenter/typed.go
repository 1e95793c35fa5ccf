package karpenter

import (
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
)

// ToNodePool is Render for callers who hold Karpenter's types. Those read an unset expireAfter
// as Never, so it gets its default here.
func ToNodePool(pool *karpenterv1beta1.OpenshiftNodePool, machine Machine) (*karpv1.NodePool, error) {
	if pool.Spec.Template.Spec.ExpireAfter == "" {
		pool = pool.DeepCopy()
		pool.Spec.Template.Spec.ExpireAfter = "720h"
	}
	rendered, err := Render(pool, machine)
	if err != nil {
		return nil, err
	}
	nodePool, err := convert.Whole[karpv1.NodePool](rendered)
	if err != nil {
		return nil, fmt.Errorf("convert OpenshiftNodePool %q: %w", pool.Name, err)
	}
	return nodePool, nil
}

// FromNodePool is Import for callers who hold Karpenter's types. It keeps what their JSON loses:
// empty lists of budgets and reasons, and a duration that was edited after it was read.
func FromNodePool(nodePool *karpv1.NodePool) (*karpenterv1beta1.OpenshiftNodePool, error) {
	source := nodePool.DeepCopy()
	source.SetGroupVersionKind(groupVersion.WithKind(nodePoolKind))
	dropOutdatedSpelling(&source.Spec.Template.Spec.ExpireAfter)
	dropOutdatedSpelling(&source.Spec.Disruption.ConsolidateAfter)
	keepLargeValues(corev1.ResourceList(source.Spec.Limits))
	content, err := convert.To[unstructured.Unstructured](source)
	if err != nil {
		return nil, fmt.Errorf("convert NodePool %q: %w", nodePool.Name, err)
	}
	pool, err := Import(content)
	if err != nil {
		return nil, err
	}
	budgets := source.Spec.Disruption.Budgets
	if budgets != nil && len(budgets) == 0 {
		pool.Spec.Disruption.Budgets = []karpenterv1beta1.Budget{}
	}
	for i, budget := range budgets {
		if budget.Reasons != nil && len(budget.Reasons) == 0 {
			pool.Spec.Disruption.Budgets[i].Reasons = []karpenterv1beta1.DisruptionReason{}
		}
	}
	return pool, nil
}

func dropOutdatedSpelling(duration *karpv1.NillableDuration) {
	var spelled karpv1.NillableDuration
	readable := json.Unmarshal(duration.Raw, &spelled) == nil && spelled.Duration != nil
	if !readable || duration.Duration == nil || *spelled.Duration != *duration.Duration {
		duration.Raw = nil
	}
}
