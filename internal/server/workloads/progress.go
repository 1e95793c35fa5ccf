package workloads

import (
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

const (
	reasonComplete = "NewReplicaSetAvailable"
	reasonPaused   = "DeploymentPaused"
	reasonTimedOut = "ProgressDeadlineExceeded"
)

// reportRollout writes a Deployment's status, and its revision.
func (r *runner) reportRollout(ctx context.Context, d *rollout) error {
	all := d.sets()
	status := appsv1.DeploymentStatus{
		ObservedGeneration:  d.Generation,
		Conditions:          slices.Clone(d.Status.Conditions),
		Replicas:            sum(all, func(set *appsv1.ReplicaSet) int32 { return set.Status.Replicas }),
		ReadyReplicas:       sum(all, func(set *appsv1.ReplicaSet) int32 { return set.Status.ReadyReplicas }),
		AvailableReplicas:   sum(all, func(set *appsv1.ReplicaSet) int32 { return set.Status.AvailableReplicas }),
		TerminatingReplicas: new(sum(all, func(set *appsv1.ReplicaSet) int32 { return ptr.Deref(set.Status.TerminatingReplicas, 0) })),
	}
	status.UnavailableReplicas = max(0, sum(all, sizeOf)-status.AvailableReplicas)
	revision := d.Annotations[annotationRevision]
	if d.newest != nil {
		status.UpdatedReplicas, revision = d.newest.Status.Replicas, d.newest.Annotations[annotationRevision]
	}
	if status.AvailableReplicas >= d.wanted-d.mayLack {
		setCondition(&status, appsv1.DeploymentAvailable, corev1.ConditionTrue, "MinimumReplicasAvailable", "Deployment has minimum availability.")
	} else {
		setCondition(&status, appsv1.DeploymentAvailable, corev1.ConditionFalse, "MinimumReplicasUnavailable", "Deployment does not have minimum availability.")
	}
	r.setProgress(d, &status)
	if failing := where(all, func(set *appsv1.ReplicaSet) bool { return len(set.Status.Conditions) > 0 }); len(failing) > 0 {
		failure := failing[len(failing)-1].Status.Conditions[0]
		setCondition(&status, appsv1.DeploymentReplicaFailure, failure.Status, failure.Reason, failure.Message)
	} else {
		status.Conditions = where(status.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Type != appsv1.DeploymentReplicaFailure })
	}

	if revision == d.Annotations[annotationRevision] && equality.Semantic.DeepEqual(&status, &d.Status) {
		return nil
	}
	return editStatus(ctx, deployments, d.Deployment, func(stored *appsv1.Deployment) {
		if stored.Status = status; revision != "" {
			metav1.SetMetaDataAnnotation(&stored.ObjectMeta, annotationRevision, revision)
		}
	})
}

func (d *rollout) isComplete(status appsv1.DeploymentStatus) bool {
	return d.newest != nil && status.ObservedGeneration >= d.Generation &&
		status.UpdatedReplicas == d.wanted && status.Replicas == d.wanted && status.AvailableReplicas == d.wanted
}

func (r *runner) setProgress(d *rollout, now *appsv1.DeploymentStatus) {
	before, subject := d.Status, fmt.Sprintf("Deployment %q", d.Name)
	if d.newest != nil {
		subject = fmt.Sprintf("ReplicaSet %q", d.newest.Name)
	}
	set := func(status corev1.ConditionStatus, reason, message string) *appsv1.DeploymentCondition {
		return setCondition(now, appsv1.DeploymentProgressing, status, reason, message)
	}
	last := conditionIn(now, appsv1.DeploymentProgressing)
	hasMoved := now.UpdatedReplicas > before.UpdatedReplicas || now.Replicas-now.UpdatedReplicas < before.Replicas-before.UpdatedReplicas ||
		now.ReadyReplicas > before.ReadyReplicas || now.AvailableReplicas > before.AvailableReplicas
	switch {
	case d.Spec.Paused:
		if last.Reason != reasonTimedOut {
			set(corev1.ConditionUnknown, reasonPaused, "Deployment is paused")
		}
	case d.newest != nil && d.newest.UID == "":
		set(corev1.ConditionTrue, "NewReplicaSetCreated", fmt.Sprintf("Created new replica set %q", d.newest.Name)).LastUpdateTime = metav1.Now()
	case last.Reason == reasonComplete && now.Replicas == now.UpdatedReplicas:
		// A rollout that was complete stays so while it is scaled, or its pods fail.
	case d.isComplete(*now):
		set(corev1.ConditionTrue, reasonComplete, subject+" has successfully progressed.")
	case hasMoved || last.Reason == "":
		set(corev1.ConditionTrue, "ReplicaSetUpdated", subject+" is progressing.").LastUpdateTime = metav1.Now()
	case last.Reason == reasonPaused:
		set(corev1.ConditionUnknown, "DeploymentResumed", "Deployment is resumed")
	case last.Reason != reasonComplete && r.hasCome(last.LastUpdateTime.Add(seconds(*d.Spec.ProgressDeadlineSeconds))):
		set(corev1.ConditionFalse, reasonTimedOut, subject+" has timed out progressing.")
	}
}

// conditionIn points into the status, or else to an empty condition.
func conditionIn(status *appsv1.DeploymentStatus, kind appsv1.DeploymentConditionType) *appsv1.DeploymentCondition {
	for i := range status.Conditions {
		if status.Conditions[i].Type == kind {
			return &status.Conditions[i]
		}
	}
	return &appsv1.DeploymentCondition{}
}

func setCondition(
	in *appsv1.DeploymentStatus, kind appsv1.DeploymentConditionType, status corev1.ConditionStatus, reason, message string,
) *appsv1.DeploymentCondition {
	if conditionIn(in, kind).Type == "" {
		in.Conditions = append(in.Conditions, appsv1.DeploymentCondition{Type: kind})
	}
	condition := conditionIn(in, kind)
	if condition.Status != status {
		condition.LastTransitionTime = metav1.Now()
	}
	if condition.Status != status || condition.Reason != reason {
		condition.LastUpdateTime = metav1.Now()
	}
	condition.Status, condition.Reason, condition.Message = status, reason, message
	return condition
}
