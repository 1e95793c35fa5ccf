package karpenter

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/awslabs/operatorpkg/status"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
)

// MirrorStatus returns a pool's status as its NodePool reports it. nodePool must have been rendered
// from the pool's current spec, or be nil. A condition that Karpenter gave for an older spec becomes
// Unknown, and every observedGeneration is the pool's. If Ready is False because of other
// conditions, its message has their causes. The stream, hash and release stay as the pool has them.
func MirrorStatus(pool *karpenterv1beta1.OpenshiftNodePool, nodePool *karpv1.NodePool) karpenterv1beta1.OpenshiftNodePoolStatus {
	mirrored := karpenterv1beta1.OpenshiftNodePoolStatus{
		ObservedGeneration: pool.Generation,
		OSImageStream:      pool.Status.OSImageStream,
		ConfigHash:         pool.Status.ConfigHash,
		Release:            pool.Status.Release,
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
	addCauses(mirrored.Conditions)
	return mirrored
}

// addCauses completes Karpenter's message on Ready, which only lists conditions, as in "NodeClassReady=False".
func addCauses(conditions []metav1.Condition) {
	ready := meta.FindStatusCondition(conditions, karpenterv1beta1.ConditionReady)
	listed := strings.Split(ready.Message, ", ")
	for _, condition := range conditions {
		if i := slices.Index(listed, condition.Type+"=False"); i >= 0 && condition.Status == metav1.ConditionFalse {
			listed[i] += fmt.Sprintf(" (%.1000s)", cmp.Or(condition.Message, condition.Reason))
		}
	}
	ready.Message = strings.Join(listed, ", ")
}

func awaiting(conditionType string) metav1.Condition {
	return metav1.Condition{
		Type: conditionType, Status: metav1.ConditionUnknown,
		Reason: karpenterv1beta1.ReasonAwaitingKarpenter, Message: "Karpenter has not judged the current spec yet",
	}
}
