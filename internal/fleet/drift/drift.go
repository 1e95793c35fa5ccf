// Package drift says which of a pool's claims are outdated, by the rules of Karpenter's drift controller. The pool's
// status, the gauges, wait, rollout and plan all ask here, so they count alike.
//
// Karpenter takes a moment to hash an edited NodePool, and another to mark its claims. A Judge gives at once the answer
// that Karpenter will come to, so that no status in between calls the old nodes current.
package drift

import (
	"slices"

	"github.com/awslabs/operatorpkg/status"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
)

// Judge compares claims with one NodePool.
type Judge struct {
	// hash is the template's, by the formula of hashVersion.
	hash, hashVersion string
	configHash        string
	requirements      scheduling.Requirements
}

// Against returns the Judge for a NodePool.
func Against(nodePool *karpv1.NodePool) Judge {
	template := nodePool.Spec.Template
	judge := Judge{
		hash:         nodePool.Hash(),
		hashVersion:  karpv1.NodePoolHashVersion,
		configHash:   template.Annotations[karpenterv1beta1.AnnotationConfigHash],
		requirements: scheduling.NewNodeSelectorRequirementsWithMinValues(template.Spec.Requirements...),
	}
	// Another release of Karpenter has a formula that we cannot compute, so only its own annotation tells.
	if version := nodePool.Annotations[karpv1.NodePoolHashVersionAnnotationKey]; version != "" && version != judge.hashVersion {
		judge.hash, judge.hashVersion = nodePool.Annotations[karpv1.NodePoolHashAnnotationKey], version
	}
	return judge
}

// IsOutdated says whether Karpenter is to replace a claim, or is replacing it.
// It judges no claim that is being deleted, so such a one is outdated only if it was marked before.
func (j Judge) IsOutdated(claim *karpv1.NodeClaim) bool {
	if IsMarked(claim) {
		return true
	}
	return claim.DeletionTimestamp == nil && (j.HasOtherTemplate(claim) || j.FailsRequirements(claim))
}

// Outdated returns the claims for which IsOutdated holds.
func (j Judge) Outdated(claims []*karpv1.NodeClaim) []*karpv1.NodeClaim {
	return slices.DeleteFunc(slices.Clone(claims), func(claim *karpv1.NodeClaim) bool { return !j.IsOutdated(claim) })
}

// HasOtherTemplate says whether a claim or a Node was launched from another template.
func (j Judge) HasOtherTemplate(machine metav1.Object) bool {
	has := machine.GetAnnotations()
	if j.configHash != "" && has[karpenterv1beta1.AnnotationConfigHash] != j.configHash {
		return true
	}
	return j.canCompare(machine) && has[karpv1.NodePoolHashAnnotationKey] != j.hash
}

// canCompare is false for a hash by another formula, which Karpenter renews with no replacement.
func (j Judge) canCompare(machine metav1.Object) bool {
	has := machine.GetAnnotations()
	return j.hash != "" && has[karpv1.NodePoolHashAnnotationKey] != "" && has[karpv1.NodePoolHashVersionAnnotationKey] == j.hashVersion
}

// FailsRequirements is false for a claim that is not launched yet, since that lacks its machine's labels.
func (j Judge) FailsRequirements(claim *karpv1.NodeClaim) bool {
	return claim.Status.ProviderID != "" && scheduling.NewLabelRequirements(claim.Labels).Compatible(j.requirements) != nil
}

// Edit judges claims across an edit of their NodePool that is not stored yet.
type Edit struct {
	Before, After Judge

	changesTemplate bool
}

// Between returns the Edit from live to next.
func Between(live, next *karpv1.NodePool) Edit {
	return Edit{Before: Against(live), After: Against(next), changesTemplate: live.Hash() != next.Hash()}
}

// LeavesOtherTemplate says whether a claim will have another template than its NodePool, once the edit is stored.
func (e Edit) LeavesOtherTemplate(claim *karpv1.NodeClaim) bool {
	if e.After.hashVersion == karpv1.NodePoolHashVersion && e.After.canCompare(claim) {
		return e.After.HasOtherTemplate(claim)
	}
	// The claim's hash is by a formula that we cannot compute, so all that tells is whether the template changes.
	return e.changesTemplate || e.Before.HasOtherTemplate(claim)
}

// IsMarked says whether Karpenter has found that a claim differs from its pool or its class.
func IsMarked(claim *karpv1.NodeClaim) bool { return markOf(claim).IsTrue() }

// IsMarkedForItsClass says whether the provider has found a claim outdated, which no edit of the NodePool mends.
func IsMarkedForItsClass(claim *karpv1.NodeClaim) bool {
	mark := markOf(claim)
	return mark.IsTrue() && mark.Reason != "NodePoolDrifted" && mark.Reason != "RequirementsDrifted"
}

func markOf(claim *karpv1.NodeClaim) *status.Condition {
	return claim.StatusConditions(status.WithObservedOnly()).Get(karpv1.ConditionTypeDrifted)
}

// Staying returns the claims that are not being deleted.
func Staying(claims []*karpv1.NodeClaim) []*karpv1.NodeClaim {
	return slices.DeleteFunc(slices.Clone(claims), func(claim *karpv1.NodeClaim) bool { return claim.DeletionTimestamp != nil })
}
