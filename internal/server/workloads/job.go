package workloads

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/ironpool-dev/ironpool/internal/server/podstatus"
)

// backoff is how long a Job makes no pod, after some have failed in a row.
type backoff struct {
	job      types.UID
	failures int
	until    time.Time
}

// delayAfter is the pause after a number of failures. It starts at ten seconds, and doubles.
func delayAfter(failures int, most time.Duration) time.Duration {
	return min(most, 10*time.Second<<min(failures-1, 10))
}

// tally is a Job with the status that it is to have.
type tally struct {
	*batchv1.Job
	status    batchv1.JobStatus
	completed sets.Set[int]
	backoff   *backoff
	// counted are the pods that may lose their finalizer once the status is stored.
	counted []*corev1.Pod
}

func (t *tally) isIndexed() bool { return *t.Spec.CompletionMode == batchv1.IndexedCompletion }

func (t *tally) condition(kind batchv1.JobConditionType) *batchv1.JobCondition {
	for i, each := range t.status.Conditions {
		if each.Type == kind && each.Status == corev1.ConditionTrue {
			return &t.status.Conditions[i]
		}
	}
	return nil
}

func (t *tally) set(kind batchv1.JobConditionType, isTrue bool, reason, message string) {
	t.status.Conditions = append(where(t.status.Conditions, func(other batchv1.JobCondition) bool { return other.Type != kind }), batchv1.JobCondition{
		Type: kind, Status: conditionStatus(isTrue), Reason: reason, Message: message, LastProbeTime: metav1.Now(), LastTransitionTime: metav1.Now(),
	})
}

func (r *runner) syncJob(ctx context.Context, job *batchv1.Job) error {
	o := owner{job, batchv1.SchemeGroupVersion.WithKind("Job"), job.Spec.Selector}
	if o.isDeleting() || ptr.Deref(job.Spec.ManagedBy, batchv1.JobControllerName) != batchv1.JobControllerName {
		return nil
	}
	if known := r.backoffs[r.current]; known == nil || known.job != job.UID {
		r.backoffs[r.current] = &backoff{job: job.UID}
	}
	t := &tally{Job: job, status: *job.Status.DeepCopy(), completed: parseIndexes(job.Status.CompletedIndexes), backoff: r.backoffs[r.current]}
	if ended := cmp.Or(t.condition(batchv1.JobComplete), t.condition(batchv1.JobFailed)); ended != nil {
		if ttl := job.Spec.TTLSecondsAfterFinished; ttl == nil || !r.hasCome(ended.LastTransitionTime.Add(seconds(*ttl))) {
			return nil
		}
		return r.client.BatchV1().Jobs(job.Namespace).Delete(ctx, job.Name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationForeground)})
	}
	all, err := owned[corev1.Pod](ctx, o, pods)
	if err != nil {
		return err
	}
	t.count(all)
	r.judge(t, all)
	if err := writeStatus(ctx, jobs, job, t.status, func(j *batchv1.Job) *batchv1.JobStatus { return &j.Status }); err != nil {
		return err
	}
	if err := untrack(ctx, t.counted...); err != nil {
		return err
	}
	return r.fill(ctx, o, t, all)
}

func isTracked(pod *corev1.Pod) bool {
	return slices.Contains(pod.Finalizers, batchv1.JobTrackingFinalizer)
}

func untrack(ctx context.Context, all ...*corev1.Pod) error {
	for _, pod := range where(all, isTracked) {
		err := edit(ctx, pods, pod, func(stored *corev1.Pod) {
			stored.Finalizers = where(stored.Finalizers, func(name string) bool { return name != batchv1.JobTrackingFinalizer })
		})
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}

// count takes each pod that has ended once. One that was deleted before it ended has failed.
func (t *tally) count(all []*corev1.Pod) {
	t.counted = slices.DeleteFunc(where(all, isTracked), isActive)
	for _, pod := range t.counted {
		if pod.Status.Phase != corev1.PodSucceeded {
			t.status.Failed++
			t.backoff.failures++
			t.backoff.until = time.Now().Add(delayAfter(t.backoff.failures, 10*time.Minute))
			continue
		}
		t.status.Succeeded++
		t.completed.Insert(indexOf(pod))
		*t.backoff = backoff{job: t.UID}
	}
	if t.isIndexed() {
		t.status.Succeeded, t.status.CompletedIndexes = int32(len(t.completed)), formatIndexes(t.completed)
	}
	active := where(all, isActive)
	t.status.Active, t.status.Ready, t.status.Terminating = int32(len(active)), new(count(active, podstatus.IsReady)), new(count(all, isStopping))
	t.status.UncountedTerminatedPods = &batchv1.UncountedTerminatedPods{}
}

// judge sets the conditions. A Job first gets its verdict, and ends once its pods have.
func (r *runner) judge(t *tally, all []*corev1.Pod) {
	var restarts int32
	for _, pod := range where(all, isActive) {
		for _, container := range pod.Status.ContainerStatuses {
			restarts += container.RestartCount
		}
	}
	isSuspended, wasSuspended := *t.Spec.Suspend, t.condition(batchv1.JobSuspended) != nil
	if !isSuspended && (wasSuspended || t.status.StartTime == nil) {
		t.status.StartTime = new(metav1.Now().Rfc3339Copy())
	}
	deadline := t.Spec.ActiveDeadlineSeconds
	switch {
	case t.condition(batchv1.JobFailureTarget) != nil || t.condition(batchv1.JobSuccessCriteriaMet) != nil:
		// The verdict stands.
	case t.status.Failed > *t.Spec.BackoffLimit || restarts >= max(1, *t.Spec.BackoffLimit):
		t.set(batchv1.JobFailureTarget, true, batchv1.JobReasonBackoffLimitExceeded, "Job has reached the specified backoff limit")
	case deadline != nil && !isSuspended && r.hasCome(t.status.StartTime.Add(seconds(*deadline))):
		t.set(batchv1.JobFailureTarget, true, batchv1.JobReasonDeadlineExceeded, "Job was active longer than specified deadline")
	case t.status.Succeeded >= ptr.Deref(t.Spec.Completions, 1) && t.status.Active == 0 && t.status.StartTime != nil:
		t.set(batchv1.JobSuccessCriteriaMet, true, batchv1.JobReasonCompletionsReached, "Reached expected number of succeeded pods")
	case isSuspended && !wasSuspended:
		t.set(batchv1.JobSuspended, true, "JobSuspended", "Job suspended")
	case !isSuspended && wasSuspended:
		t.set(batchv1.JobSuspended, false, "JobResumed", "Job resumed")
	}
	if t.status.Active+*t.status.Terminating > 0 {
		return
	}
	if verdict := t.condition(batchv1.JobFailureTarget); verdict != nil {
		t.set(batchv1.JobFailed, true, verdict.Reason, verdict.Message)
	}
	if verdict := t.condition(batchv1.JobSuccessCriteriaMet); verdict != nil {
		t.set(batchv1.JobComplete, true, verdict.Reason, verdict.Message)
		t.status.CompletionTime = new(metav1.Now())
	}
}

// fill makes or deletes pods until as many run as should.
func (r *runner) fill(ctx context.Context, o owner, t *tally, all []*corev1.Pod) error {
	active := where(all, isActive)
	if t.condition(batchv1.JobFailureTarget) != nil {
		return r.deletePods(ctx, active...)
	}
	wanted := *t.Spec.Parallelism
	switch {
	case *t.Spec.Suspend:
		wanted = 0
	case t.Spec.Completions != nil:
		wanted = max(0, min(wanted, *t.Spec.Completions-t.status.Succeeded))
	case t.status.Succeeded > 0:
		wanted = t.status.Active // The work queue is empty, so the others end by themselves.
	}
	if wanted <= t.status.Active {
		// Without their finalizer they do not count as failed.
		surplus := leastMissed(active)[:t.status.Active-wanted]
		return errors.Join(untrack(ctx, surplus...), r.deletePods(ctx, surplus...))
	}
	if !r.hasCome(t.backoff.until) {
		return nil
	}
	taken := t.completed.Clone()
	for _, pod := range active {
		taken.Insert(indexOf(pod))
	}
	for index, missing := 0, wanted-t.status.Active; missing > 0; index++ {
		if t.isIndexed() && taken.Has(index) {
			continue
		}
		pod := newPod(o, &t.Spec.Template)
		if pod.Finalizers = append(pod.Finalizers, batchv1.JobTrackingFinalizer); t.isIndexed() {
			setIndex(pod, t.Name, index)
		}
		if err := r.createPod(ctx, pod); err != nil {
			return err
		}
		missing--
	}
	return nil
}
