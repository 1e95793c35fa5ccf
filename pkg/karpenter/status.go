package karpenter

import (
	"cmp"

	"github.com/awslabs/operatorpkg/status"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
)

// MirrorStatus returns a pool's status as its NodePool reports it. nodePool must have been rendered
// from the pool's current spec, or be nil. A condition that Karpenter gave for an older spec becomes
// Unknown, and every observedGeneration is the pool's. The stream and hash stay as the pool has them.
func MirrorStatus(pool *karpenterv1beta1.OpenshiftNodePool, nodePool *karpv1.NodePool) karpenterv1beta1.OpenshiftNodePoolStatus {
	mirrored := karpenterv1beta1.OpenshiftNodePoolStatus{
		ObservedGeneration: pool.Generation,
		OSImageStream:      pool.Status.OSImageStream,
		ConfigHash:         pool.Status.ConfigHash,
	}
	add := func(condition metav1.Condition) {
		condition.ObservedGeneration = pool.Generation
		if old := meta.FindStatusCondition(pool.Status.Conditions, condition.Type); old != nil && old.Status == condition.Status {
			condition.LastTransitionTime = old.LastTransitionTime
		}
		meta.SetStatusCondition(&mirrored.Conditions, condition)
	}
	if nodePool != nil {
		observed := nodePool.Status.DeepCopy()
		mirrored.Resources, mirrored.Nodes = observed.Resources, observed.Nodes
		for _, condition := range nodePool.StatusConditions(status.WithObservedOnly()).List() {
			if condition.ObservedGeneration != nodePool.Generation || nodePool.DeletionTimestamp != nil {
				add(awaiting(condition.Type))
				continue
			}
			condition.Reason = cmp.Or(condition.Reason, condition.Type)
			add(metav1.Condition(condition))
		}
	}
	if meta.FindStatusCondition(mirrored.Conditions, karpenterv1beta1.ConditionReady) == nil {
		add(awaiting(karpenterv1beta1.ConditionReady))
	}
	return mirrored
}

func awaiting(conditionType string) metav1.Condition {
	return metav1.Condition{
		Type: conditionType, Status: metav1.ConditionUnknown,
		Reason: karpenterv1beta1.ReasonAwaitingKarpenter, Message: "Karpenter has not judged the current spec yet",
	}
}
