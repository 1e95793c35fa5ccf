package workloads

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
	"github.com/ironpool-dev/ironpool/internal/server/podstatus"
)

// Outcome is what a pod's containers do. fakecluster.PodOutcome documents it.
type Outcome int

// The outcomes.
const (
	Ready Outcome = iota
	NeverReady
	Succeeded
	Failed
)

// Fate is what becomes of one start of a pod's containers. fakecluster.PodFate documents it.
type Fate struct {
	Outcome           Outcome
	After, StopsAfter time.Duration
}

func usualFate(pod *corev1.Pod) Fate {
	if pod.Spec.RestartPolicy == corev1.RestartPolicyAlways {
		return Fate{}
	}
	return Fate{Outcome: Succeeded, After: time.Second}
}

// run is one start of a pod's containers.
type run struct {
	Fate
	pod      types.UID
	restarts int32
	// due is when next is to be done. With no next, the pod is left as it is, also to a test that writes its status.
	due  time.Time
	next func(*corev1.Pod)
	// stopsAt is set once the pod is being deleted.
	stopsAt time.Time
}

func (r *runner) syncPod(ctx context.Context, pod *corev1.Pod) error {
	if isTracked(pod) && !r.hasLivingJob(pod) {
		return untrack(ctx, pod)
	}
	if known := r.runs[r.current]; known == nil || known.pod != pod.UID {
		r.runs[r.current] = r.newRun(pod)
	}
	current := r.runs[r.current]
	switch {
	case isTerminating(pod):
		return r.stop(ctx, pod, current)
	case podstatus.HasEnded(pod):
		return nil
	case pod.Spec.NodeName == "":
		if err := r.schedule(ctx, pod); err != nil || pod.Spec.NodeName == "" {
			return err
		}
		if current.next == nil {
			// No first status is to come, which the node would be stored with.
			return editStatus(ctx, pods, pod, func(stored *corev1.Pod) { stored.Spec.NodeName = cmp.Or(stored.Spec.NodeName, pod.Spec.NodeName) })
		}
	}
	if current.next == nil || !r.hasCome(current.due) {
		return nil
	}
	step := current.next
	current.next = nil
	step(pod)
	return writePodStatus(ctx, pod)
}

func writePodStatus(ctx context.Context, pod *corev1.Pod) error {
	return editStatus(ctx, pods, pod, func(stored *corev1.Pod) {
		stored.Spec.NodeName = cmp.Or(stored.Spec.NodeName, pod.Spec.NodeName)
		// An eviction or a test may have added a condition since the pod was read.
		others := where(stored.Status.Conditions, func(other corev1.PodCondition) bool {
			return !slices.ContainsFunc(pod.Status.Conditions, func(own corev1.PodCondition) bool { return own.Type == other.Type })
		})
		stored.Status = pod.Status
		stored.Status.Conditions = slices.Concat(pod.Status.Conditions, others)
	})
}

func (r *runner) hasLivingJob(pod *corev1.Pod) bool {
	controller := metav1.GetControllerOfNoCopy(pod)
	if controller == nil {
		return false
	}
	job := r.store.Get(memstore.Key(jobs, pod.Namespace, controller.Name))
	return job != nil && job.UID == controller.UID && !job.Deleting
}

// newRun leaves alone the status of a pod that was seeded as running.
func (r *runner) newRun(pod *corev1.Pod) *run {
	made := &run{pod: pod.UID}
	if pod.Status.Phase == corev1.PodPending {
		made.next = func(pod *corev1.Pod) { r.start(pod, made) }
	}
	return made
}

func (r *runner) start(pod *corev1.Pod, current *run) {
	if pod.Status.StartTime == nil {
		serial := r.store.Serial()
		address := fmt.Sprintf("10.%d.%d.%d", 128+serial>>16&127, serial>>8&255, serial&255)
		pod.Status.StartTime, pod.Status.PodIP, pod.Status.PodIPs = new(metav1.Now()), address, []corev1.PodIP{{IP: address}}
	}
	running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}}
	pod.Status.Phase = corev1.PodRunning
	for _, passed := range []corev1.PodConditionType{corev1.PodScheduled, corev1.PodReadyToStartContainers, corev1.PodInitialized} {
		podstatus.SetCondition(pod, corev1.PodCondition{Type: passed, Status: corev1.ConditionTrue})
	}
	setContainers(pod, running, false, current.restarts)

	current.Fate = r.fateOf(pod.DeepCopy())
	current.due = time.Now().Add(current.After)
	becomeReady := func(pod *corev1.Pod) { setContainers(pod, running, true, current.restarts) }
	switch {
	case current.Outcome == Succeeded || current.Outcome == Failed:
		becomeReady(pod)
		current.next = func(pod *corev1.Pod) { r.exit(pod, current) }
	case current.Outcome == Ready && current.After > 0:
		current.next = becomeReady
	case current.Outcome == Ready:
		becomeReady(pod)
	}
}

// exit ends the pod, or has its containers start again if its restart policy says so.
func (r *runner) exit(pod *corev1.Pod, current *run) {
	policy := pod.Spec.RestartPolicy
	if policy == corev1.RestartPolicyNever || (policy == corev1.RestartPolicyOnFailure && current.Outcome == Succeeded) {
		end(pod, current.Outcome == Succeeded, current.restarts)
		return
	}
	setContainers(pod, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}, false, current.restarts)
	current.due = time.Now().Add(delayAfter(int(current.restarts)+1, 5*time.Minute))
	current.next = func(pod *corev1.Pod) {
		current.restarts++
		r.start(pod, current)
	}
}

func end(pod *corev1.Pod, hasSucceeded bool, restarts int32) {
	state := &corev1.ContainerStateTerminated{Reason: "Completed", FinishedAt: metav1.Now()}
	if pod.Status.Phase = corev1.PodSucceeded; !hasSucceeded {
		pod.Status.Phase, state.Reason, state.ExitCode = corev1.PodFailed, "Error", 1
	}
	setContainers(pod, corev1.ContainerState{Terminated: state}, false, restarts)
}

// stop ends a deleted pod's containers within its grace period, and then deletes it for good.
func (r *runner) stop(ctx context.Context, pod *corev1.Pod, current *run) error {
	grace := seconds(ptr.Deref(pod.DeletionGracePeriodSeconds, 0))
	if current.stopsAt.IsZero() {
		current.stopsAt = time.Now().Add(min(grace, current.StopsAfter))
	}
	if !podstatus.HasEnded(pod) && !r.hasCome(current.stopsAt) {
		return nil
	}
	if !podstatus.HasEnded(pod) {
		// A server ends well when it is told to, and a task that is cut short has failed.
		end(pod, pod.Spec.RestartPolicy == corev1.RestartPolicyAlways, current.restarts)
		return writePodStatus(ctx, pod)
	}
	if grace == 0 {
		return nil // Only finalizers hold it.
	}
	options := only(pod)
	options.GracePeriodSeconds = new(int64(0))
	return r.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, options)
}

func setContainers(pod *corev1.Pod, state corev1.ContainerState, areReady bool, restarts int32) {
	statusOf := func(container corev1.Container) corev1.ContainerStatus {
		return corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, State: state, Ready: areReady, Started: new(state.Running != nil), RestartCount: restarts,
		}
	}
	pod.Status.ObservedGeneration, pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses = pod.Generation, nil, nil
	for _, container := range pod.Spec.Containers {
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, statusOf(container))
	}
	for _, container := range pod.Spec.InitContainers {
		status := statusOf(container)
		if container.RestartPolicy == nil {
			status.State, status.Ready, status.Started = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "Completed"}}, true, new(false)
		}
		pod.Status.InitContainerStatuses = append(pod.Status.InitContainerStatuses, status)
	}
	reason := "ContainersNotReady"
	if areReady {
		reason = ""
	}
	for _, kind := range []corev1.PodConditionType{corev1.ContainersReady, corev1.PodReady} {
		podstatus.SetCondition(pod, corev1.PodCondition{Type: kind, Status: conditionStatus(areReady), Reason: reason})
	}
}
