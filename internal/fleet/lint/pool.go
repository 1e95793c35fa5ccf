package lint

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/fleet/disruption"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/sdk/marks"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
)

func (r *Report) checkPool(document manifest.Document, defaulted *unstructured.Unstructured) {
	pool, err := convert.To[karpenterv1beta1.OpenshiftNodePool](defaulted)
	var nodePool *karpv1.NodePool
	if err == nil {
		nodePool, err = karpenter.ToNodePool(pool, karpenter.Machine{})
	}
	if err != nil {
		r.fail(document, "", err)
		return
	}
	r.checkRunnable(document, nodePool)
	class := pool.Spec.Template.Spec.NodeClassRef
	// An EC2NodeClass may be a base, which only the cluster can tell.
	isAlone := class.Kind != marks.EC2Kind && marks.DecidesAlone(schema.GroupKind{Group: class.Group, Kind: class.Kind})
	if isAlone && pool.Spec.OSImageStream.Name != "" {
		r.warn(document, "spec.osImageStream", "a %s decides what boots, so asking for a stream changes no node", class.Kind)
	}
}

func (r *Report) checkNodePool(document manifest.Document, defaulted *unstructured.Unstructured) {
	nodePool, err := convert.To[karpv1.NodePool](defaulted)
	if err != nil {
		r.fail(document, "", fmt.Errorf("the server takes it, but Karpenter cannot decode it: %w", err))
		return
	}
	r.checkRunnable(document, nodePool)
}

// checkRunnable has the checks that a pool shares with a plain NodePool. The fields have the same paths in both.
func (r *Report) checkRunnable(document manifest.Document, nodePool *karpv1.NodePool) {
	for _, fault := range karpenter.Check(nodePool) {
		r.fail(document, fault.Field, errors.New(fault.ErrorBody()))
	}
	r.checkBudgets(document, nodePool)
	r.checkLimits(document, nodePool.Spec.Limits)
	r.checkHolds(document, nodePool)
}

func (r *Report) checkLimits(document manifest.Document, limits karpv1.Limits) {
	// No machine that can run a kubelet is smaller.
	smallest := karpv1.Limits{
		corev1.ResourceCPU: resource.MustParse("1"), corev1.ResourcePods: resource.MustParse("1"),
		corev1.ResourceMemory: resource.MustParse("256Mi"), corev1.ResourceEphemeralStorage: resource.MustParse("256Mi"),
	}
	for _, name := range slices.Sorted(maps.Keys(limits)) {
		at, limit := "spec.limits."+string(name), limits[name]
		if least, isNeeded := smallest[name]; limit.Sign() < 0 {
			r.fail(document, at, errors.New("a limit may not be negative"))
		} else if isNeeded && limit.Cmp(least) < 0 {
			r.warn(document, at, "every node has at least %s, so none can start: check the unit, since m is a thousandth and Gi a gibibyte", least.String())
		}
	}
}

// checkHolds finds what keeps Karpenter from making or replacing the pool's nodes, and what does not.
func (r *Report) checkHolds(document manifest.Document, nodePool *karpv1.NodePool) {
	spec := nodePool.Spec
	limit, limited := spec.Limits["nodes"]
	if shortfall := disruption.Shortfall(nodePool); shortfall != "" {
		r.warn(document, "spec.limits.nodes", "%s", shortfall)
	} else if replicas := ptr.Deref(spec.Replicas, 0); limited && replicas > 0 && limit.CmpInt64(replicas) == 0 {
		r.warn(document, "spec.limits.nodes", "it equals replicas, and Karpenter starts a replacement first, so it can replace no node: leave room for one more")
	}
	if spec.Template.Annotations[karpv1.DoNotDisruptAnnotationKey] == "true" {
		r.warn(document, "spec.template.metadata.annotations",
			"%s blocks the replacement of every node, and stays on a node when you take it out here", karpv1.DoNotDisruptAnnotationKey)
	}

	const expireAfter = "spec.template.spec.expireAfter"
	_, isWritten := valueAt(document.Object, expireAfter)
	if isWritten && spec.Template.Spec.ExpireAfter.Duration != nil && disruption.IsFrozen(spec.Disruption.Budgets) {
		r.warn(document, expireAfter, "the budgets allow no disruption, but no budget holds an expiry back, "+
			"and a running node keeps the expireAfter that it was launched with: write Never to keep the nodes")
	}
}

func (r *Report) checkBudgets(document manifest.Document, nodePool *karpv1.NodePool) {
	const at = disruption.BudgetsField
	budgets := nodePool.Spec.Disruption.Budgets
	if len(budgets) == 0 {
		r.warn(document, at, "the list is empty, so Karpenter may disrupt all nodes at once, as Drifted, Empty or Underutilized, at any hour")
		return
	}
	for i, budget := range budgets {
		if disruption.NeverComes(budget) {
			r.warn(
				document,
				fmt.Sprintf("%s[%d].schedule", at, i),
				"no year has that day, and Karpenter then has the budget in force at every hour: name a real day",
			)
		}
	}
	for _, reason := range disruption.Reasons(nodePool) {
		if hours := disruption.Unlimited(budgets, reason); hours != "" {
			r.warn(
				document,
				at,
				"no budget limits the reason %s %s, so Karpenter may disrupt all nodes at once: add one with no schedule and no reasons",
				reason,
				hours,
			)
		}
	}
}
