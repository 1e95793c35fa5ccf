package fakecluster

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/ironpool-dev/ironpool/internal/server/workloads"
)

// PodFate is what becomes of one start of a pod's containers. The zero value is ready at once.
type PodFate struct {
	Outcome PodOutcome
	// After is how long the outcome takes. Until then the pod is Running, and it is ready only if it is going to end.
	After time.Duration
	// StopsAfter is how long the pod stays Terminating once it is deleted, within its grace period.
	StopsAfter time.Duration
}

// PodOutcome is what a pod's containers do.
type PodOutcome int

// Containers that end start again if the pod's restartPolicy says so, after a CrashLoopBackOff of ten seconds or more.
const (
	PodReady      = PodOutcome(workloads.Ready)
	PodNeverReady = PodOutcome(workloads.NeverReady)
	PodSucceeded  = PodOutcome(workloads.Succeeded)
	PodFailed     = PodOutcome(workloads.Failed)
)

func fates(fateOf func(*corev1.Pod) PodFate) func(*corev1.Pod) workloads.Fate {
	if fateOf == nil {
		return nil
	}
	return func(pod *corev1.Pod) workloads.Fate {
		fate := fateOf(pod)
		return workloads.Fate{Outcome: workloads.Outcome(fate.Outcome), After: fate.After, StopsAfter: fate.StopsAfter}
	}
}
