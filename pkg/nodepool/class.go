package nodepool

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpenterv1 "github.com/ironpool-dev/ironpool/api/karpenter/v1"
)

// IsClassReady says whether machines can be launched from a class. Its Ready condition carries another
// object's generation, so only VersionResolved can tell that the status is from before the spec.
func IsClassReady(class *karpenterv1.OpenshiftEC2NodeClass) bool {
	if class.DeletionTimestamp != nil || !meta.IsStatusConditionTrue(class.Status.Conditions, karpenterv1.ConditionReady) {
		return false
	}
	resolved := meta.FindStatusCondition(class.Status.Conditions, karpenterv1.ConditionVersionResolved)
	return resolved == nil || (resolved.Status == metav1.ConditionTrue && resolved.ObservedGeneration == class.Generation)
}
