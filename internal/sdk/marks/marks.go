// Package marks reads what the node pool controller and Karpenter leave on NodePools and NodeClaims.
package marks

import (
	"github.com/awslabs/operatorpkg/status"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
)

// Controller is the name of the node pool controller's Lease, and its field manager.
const Controller = "ironpool-nodepool"

// AskedStream annotates a NodePool whose template cannot say it with the stream that its pool asks for.
// It is not on the template, so it replaces no node.
const AskedStream = karpenterv1beta1.GroupName + "/asked-os-stream"

// AnyStream is the value of AskedStream which says that the template's label does not count and any stream will do.
const AnyStream = "any"

// StreamAskedOf returns the stream that a NodePool's new nodes must run, or "" if any will do.
func StreamAskedOf(nodePool *karpv1.NodePool) string {
	asked, class := nodePool.Annotations[AskedStream], nodePool.Spec.Template.Spec.NodeClassRef
	if asked == AnyStream {
		return ""
	}
	if asked != "" || (class != nil && DecidesAlone(class.GroupKind())) {
		return asked // Its template's label may be one that is only kept to spare the nodes.
	}
	return nodePool.Spec.Template.Labels[karpenterv1beta1.LabelOSStream]
}

// Outdated says whether Karpenter is to replace a claim.
func Outdated(nodePool *karpv1.NodePool, claim *karpv1.NodeClaim) bool {
	return Drifted(claim) || HasOldHash(nodePool, claim)
}

// Drifted says whether Karpenter has found that a claim differs from its pool or class.
func Drifted(claim *karpv1.NodeClaim) bool {
	return claim.StatusConditions(status.WithObservedOnly()).IsTrue(karpv1.ConditionTypeDrifted)
}

// DriftedByItsClass says whether the provider has found a claim outdated, which no edit of the NodePool mends.
func DriftedByItsClass(claim *karpv1.NodeClaim) bool {
	drifted := claim.StatusConditions(status.WithObservedOnly()).Get(karpv1.ConditionTypeDrifted)
	return drifted.IsTrue() && drifted.Reason != "NodePoolDrifted" && drifted.Reason != "RequirementsDrifted"
}

// HasOldHash says whether a claim or a Node is from another template. That shows a moment before Karpenter says Drifted.
func HasOldHash(nodePool *karpv1.NodePool, machine metav1.Object) bool {
	has := machine.GetAnnotations()
	differs := func(want map[string]string, key string) bool { return want[key] != "" && has[key] != want[key] }
	sameFormula := has[karpv1.NodePoolHashAnnotationKey] != "" && !differs(nodePool.Annotations, karpv1.NodePoolHashVersionAnnotationKey)
	return (sameFormula && differs(nodePool.Annotations, karpv1.NodePoolHashAnnotationKey)) ||
		differs(nodePool.Spec.Template.Annotations, karpenterv1beta1.AnnotationConfigHash)
}

// WithOwnHash returns the NodePool with the hash that Karpenter is about to give it, so that no
// status in between calls the old nodes current.
func WithOwnHash(nodePool *karpv1.NodePool) *karpv1.NodePool {
	if nodePool.Annotations[karpv1.NodePoolHashVersionAnnotationKey] != karpv1.NodePoolHashVersion {
		return nodePool
	}
	nodePool = nodePool.DeepCopy()
	nodePool.Annotations[karpv1.NodePoolHashAnnotationKey] = nodePool.Hash()
	return nodePool
}

// MeetsRequirements returns Karpenter's test of a claim against a NodePool's requirements.
func MeetsRequirements(nodePool *karpv1.NodePool) func(*karpv1.NodeClaim) bool {
	required := scheduling.NewNodeSelectorRequirementsWithMinValues(nodePool.Spec.Template.Spec.Requirements...)
	return func(claim *karpv1.NodeClaim) bool {
		// Until it is launched, a claim lacks its machine's labels.
		return claim.Status.ProviderID == "" || scheduling.NewLabelRequirements(claim.Labels).Compatible(required) == nil
	}
}
