package workloads

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/ironpool-dev/ironpool/internal/server/podstatus"
)

func (r *runner) syncReplicaSet(ctx context.Context, set *appsv1.ReplicaSet) error {
	o := appsOwner(set, "ReplicaSet", set.Spec.Selector)
	all, err := owned[corev1.Pod](ctx, o, pods)
	if err != nil {
		return err
	}
	active, wanted := where(all, isActive), int(*set.Spec.Replicas)
	var failure error
	reason := "FailedCreate"
	switch {
	case o.isDeleting():
	case len(active) > wanted:
		reason, failure = "FailedDelete", r.deletePods(ctx, leastMissed(active)[:len(active)-wanted]...)
	default:
		for i := len(active); i < wanted && failure == nil; i++ {
			failure = r.createPod(ctx, newPod(o, &set.Spec.Template))
		}
	}
	if failure == nil && len(active) != wanted && !o.isDeleting() {
		return nil // The change to the pods brings the set back, and they are counted then.
	}

	hasAllLabels := labels.SelectorFromValidatedSet(set.Spec.Template.Labels)
	status := appsv1.ReplicaSetStatus{
		ObservedGeneration:   set.Generation,
		Replicas:             int32(len(active)),
		FullyLabeledReplicas: count(active, func(pod *corev1.Pod) bool { return hasAllLabels.Matches(labels.Set(pod.Labels)) }),
		ReadyReplicas:        count(active, podstatus.IsReady),
		AvailableReplicas:    count(active, r.available(set.Spec.MinReadySeconds)),
		TerminatingReplicas:  new(count(all, isStopping)),
	}
	if failure != nil {
		status.Conditions = set.Status.Conditions
	}
	if failure != nil && len(status.Conditions) == 0 {
		status.Conditions = []appsv1.ReplicaSetCondition{{
			Type: appsv1.ReplicaSetReplicaFailure, Status: corev1.ConditionTrue, Reason: reason, Message: failure.Error(), LastTransitionTime: metav1.Now(),
		}}
	}
	return errors.Join(failure, writeStatus(ctx, replicaSets, set, status, func(s *appsv1.ReplicaSet) *appsv1.ReplicaSetStatus { return &s.Status }))
}
