// Package podstatus reads and sets a pod's status, for the server's own rules and for the stand-ins that run workloads.
package podstatus

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// HasEnded says whether the pod has succeeded or failed.
func HasEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// ReadySince returns nil for a pod that is not ready.
func ReadySince(pod *corev1.Pod) *metav1.Time {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue {
			return &condition.LastTransitionTime
		}
	}
	return nil
}

// IsReady says whether the pod's condition Ready is True.
func IsReady(pod *corev1.Pod) bool { return ReadySince(pod) != nil }

// SetCondition adds a condition, or replaces the one of its type. The time of transition moves only if the status does.
func SetCondition(pod *corev1.Pod, condition corev1.PodCondition) {
	condition.LastTransitionTime = metav1.Now()
	i := slices.IndexFunc(pod.Status.Conditions, func(each corev1.PodCondition) bool { return each.Type == condition.Type })
	if i < 0 {
		pod.Status.Conditions = append(pod.Status.Conditions, condition)
		return
	}
	if earlier := pod.Status.Conditions[i]; earlier.Status == condition.Status {
		condition.LastTransitionTime = earlier.LastTransitionTime
	}
	pod.Status.Conditions[i] = condition
}
