package workloads

import (
	"cmp"
	"context"
	"hash/fnv"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/rand"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/ironpool-dev/ironpool/internal/server/builtin"
	"github.com/ironpool-dev/ironpool/internal/server/memstore"
	"github.com/ironpool-dev/ironpool/internal/server/podstatus"
)

type object interface {
	metav1.Object
	runtime.Object
}

// edit changes the spec or the metadata of an object as it is stored.
func edit[P object](ctx context.Context, resource schema.GroupResource, read P, change func(P)) error {
	return builtin.Edit(ctx, resource.WithVersion("v1"), read.GetNamespace(), read.GetName(), unlessReplaced(resource, read, change))
}

// editStatus is edit for a status, and for the node or the revision that is stored with one.
func editStatus[T any, P memstore.Stored[T]](ctx context.Context, resource schema.GroupResource, read P, change func(P)) error {
	return memstore.Rewrite(ctx, resource, read.GetNamespace(), read.GetName(), unlessReplaced(resource, read, change))
}

// unlessReplaced keeps a change from another object that has taken the name of the one that was read.
func unlessReplaced[P metav1.Object](resource schema.GroupResource, read P, change func(P)) func(P) error {
	return func(stored P) error {
		if stored.GetUID() != read.GetUID() {
			return apierrors.NewNotFound(resource, read.GetName())
		}
		change(stored)
		return nil
	}
}

// writeStatus stores a status that differs from the object's. statusOf points to that field.
func writeStatus[T, Status any, P memstore.Stored[T]](ctx context.Context, resource schema.GroupResource, read P, status Status, statusOf func(P) *Status) error {
	if equality.Semantic.DeepEqual(statusOf(read), &status) {
		return nil
	}
	return editStatus(ctx, resource, read, func(stored P) { *statusOf(stored) = status })
}

func only(target metav1.Object) metav1.DeleteOptions {
	return metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(target.GetUID()))}
}

// owner is a workload as the controller of other objects.
type owner struct {
	metav1.Object
	kind     schema.GroupVersionKind
	selector *metav1.LabelSelector
}

func appsOwner(workload metav1.Object, kind string, selector *metav1.LabelSelector) owner {
	return owner{workload, appsv1.SchemeGroupVersion.WithKind(kind), selector}
}

func (o owner) references() []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(o, o.kind)}
}

func (o owner) isDeleting() bool { return o.GetDeletionTimestamp() != nil }

// owned returns a workload's objects of one kind. It adopts the orphans that its selector matches, and lets go of those that it no longer does.
func owned[T any, P interface {
	memstore.Stored[T]
	runtime.Object
}](ctx context.Context, o owner, resource schema.GroupResource) (found []P, err error) {
	selector, err := metav1.LabelSelectorAsSelector(o.selector)
	if err != nil {
		return nil, err
	}
	uid, adopts := o.GetUID(), !o.isDeleting()
	mayOwn := func(record *memstore.Record) bool {
		if controller := controllerOf(record); controller != nil {
			return controller.UID == uid
		}
		return adopts && !record.Deleting
	}
	for _, record := range memstore.From(ctx).Where(resource, o.GetNamespace(), mayOwn) {
		each := memstore.Read[T, P](record)
		matches := selector.Matches(labels.Set(each.GetLabels()))
		if matches {
			found = append(found, each)
		}
		if matches == (controllerOf(record) != nil) {
			continue
		}
		owners := slices.DeleteFunc(each.GetOwnerReferences(), func(reference metav1.OwnerReference) bool { return reference.UID == uid })
		if matches {
			owners = append(owners, o.references()...)
		}
		each.SetOwnerReferences(owners)
		if err := edit(ctx, resource, each, func(stored P) { stored.SetOwnerReferences(owners) }); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// hashOf names a template. It is as stable as a cluster's hash, and differs from it.
func hashOf(template *corev1.PodTemplateSpec) string {
	data, err := template.Marshal()
	utilruntime.Must(err) // It was stored in this form.
	hash := fnv.New32a()
	hash.Write(data)
	return rand.SafeEncodeString(strconv.FormatUint(uint64(hash.Sum32()), 10))
}

func newPod(o owner, template *corev1.PodTemplateSpec) *corev1.Pod {
	template = template.DeepCopy()
	return &corev1.Pod{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: o.GetNamespace(), GenerateName: o.GetName() + "-", OwnerReferences: o.references(),
		Labels: template.Labels, Annotations: template.Annotations, Finalizers: template.Finalizers,
	}}
}

func (r *runner) createPod(ctx context.Context, pod *corev1.Pod) error {
	_, err := r.client.CoreV1().Pods(pod.Namespace).Create(ctx, pod, metav1.CreateOptions{})
	return err
}

func (r *runner) deletePods(ctx context.Context, doomed ...*corev1.Pod) error {
	for _, pod := range doomed {
		if isTerminating(pod) {
			continue
		}
		if err := r.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, only(pod)); err != nil {
			return err
		}
	}
	return nil
}

func where[T any](all []T, isWanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(each T) bool { return !isWanted(each) })
}

func count[T any](all []T, counts func(T) bool) int32 { return int32(len(where(all, counts))) }

func isTerminating(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }

func isStopping(pod *corev1.Pod) bool { return isTerminating(pod) && !podstatus.HasEnded(pod) }

func isActive(pod *corev1.Pod) bool { return !podstatus.HasEnded(pod) && !isTerminating(pod) }

// available returns a test for the pods that have been ready for long enough.
func (r *runner) available(minReadySeconds int32) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool {
		since := podstatus.ReadySince(pod)
		return since != nil && r.hasCome(since.Add(seconds(minReadySeconds)))
	}
}

// leastMissed sorts first the pods that are best deleted: those that have come least far, and then the newest.
func leastMissed(all []*corev1.Pod) []*corev1.Pod {
	progress := func(pod *corev1.Pod) int32 {
		return count([]bool{pod.Spec.NodeName != "", pod.Status.Phase == corev1.PodRunning, podstatus.IsReady(pod)}, func(isSo bool) bool { return isSo })
	}
	slices.SortStableFunc(all, func(a, b *corev1.Pod) int {
		return cmp.Or(cmp.Compare(progress(a), progress(b)), b.CreationTimestamp.Compare(a.CreationTimestamp.Time))
	})
	return all
}

func conditionStatus(isTrue bool) corev1.ConditionStatus {
	if isTrue {
		return corev1.ConditionTrue
	}
	return corev1.ConditionFalse
}

// share resolves a number or a percentage, which the server has checked.
func share(amount *intstr.IntOrString, total int32, roundsUp bool) int32 {
	value, err := intstr.GetScaledValueFromIntOrPercent(cmp.Or(amount, &intstr.IntOrString{}), int(total), roundsUp)
	utilruntime.Must(err)
	return int32(value)
}
