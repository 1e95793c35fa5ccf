package builtin

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/utils/ptr"

	"github.com/ironpool-dev/ironpool/internal/server/rules"
)

func preparePod(pod *corev1.Pod) {
	pod.Status = corev1.PodStatus{Phase: corev1.PodPending, QOSClass: rules.QOSClass(pod)}
	if len(pod.Spec.SchedulingGates) > 0 {
		pod.Status.Conditions = []corev1.PodCondition{{
			Type: corev1.PodScheduled, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now(),
			Reason: corev1.PodReasonSchedulingGated, Message: "Scheduling is blocked due to non-empty scheduling gates",
		}}
	}
}

func hasEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// gracefulPods keeps a deleted pod that may be running until its kubelet deletes it with no grace.
type gracefulPods struct{ strategy }

func (gracefulPods) CheckGracefulDelete(_ context.Context, object runtime.Object, options *metav1.DeleteOptions) bool {
	pod := object.(*corev1.Pod)
	seconds := ptr.Deref(options.GracePeriodSeconds, ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, 0))
	if pod.Spec.NodeName == "" || hasEnded(pod) {
		seconds = 0
	}
	options.GracePeriodSeconds = &seconds
	return true
}

func setPodCondition(pod *corev1.Pod, condition corev1.PodCondition) {
	condition.Status, condition.LastTransitionTime = corev1.ConditionTrue, metav1.Now()
	others := slices.DeleteFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == condition.Type })
	pod.Status.Conditions = append(others, condition) //nolint:gocritic // others is that list
}

func succeeded() *metav1.Status { return &metav1.Status{Status: metav1.StatusSuccess} }

// admitNamed checks what is posted to a subresource of the named object.
func admitNamed(ctx context.Context, name string, posted runtime.Object, admit rest.ValidateObjectFunc) error {
	if named := posted.(metav1.Object).GetName(); named != name {
		return apierrors.NewBadRequest(fmt.Sprintf("name in URL does not match name in %s object", reflect.TypeOf(posted).Elem().Name()))
	}
	if admit == nil {
		return nil
	}
	return admit(ctx, posted)
}

// bindings assigns a pod to a node.
type bindings struct{ pods part }

func (bindings) New() runtime.Object { return &corev1.Binding{} }

func (bindings) Destroy() {}

// PreserveRequestObjectMetaSystemFieldsOnSubresourceCreate keeps the UID that is posted, which is a precondition.
func (bindings) PreserveRequestObjectMetaSystemFieldsOnSubresourceCreate() bool { return true }

func (b bindings) Create(
	ctx context.Context,
	name string,
	object runtime.Object,
	admit rest.ValidateObjectFunc,
	options *metav1.CreateOptions,
) (runtime.Object, error) {
	if err := admitNamed(ctx, name, object, admit); err != nil {
		return nil, err
	}
	binding := object.(*corev1.Binding)
	if faults := rules.CheckNew(binding); len(faults) > 0 {
		return nil, apierrors.NewInvalid(schema.GroupKind{Kind: "Binding"}, name, faults)
	}
	_, err := edit(ctx, b.pods, name, options.DryRun, func(pod *corev1.Pod) error {
		var refusal error
		switch {
		case cmp.Or(binding.UID, pod.UID) != pod.UID || cmp.Or(binding.ResourceVersion, pod.ResourceVersion) != pod.ResourceVersion:
			refusal = fmt.Errorf("Precondition failed: the pod has the UID %s and the resourceVersion %s", pod.UID, pod.ResourceVersion) //nolint:staticcheck // The server's words.
		case pod.DeletionTimestamp != nil:
			refusal = fmt.Errorf("pod %s is being deleted, cannot be assigned to a host", name)
		case pod.Spec.NodeName != "":
			refusal = fmt.Errorf("pod %s is already assigned to node %q", name, pod.Spec.NodeName)
		case len(pod.Spec.SchedulingGates) > 0:
			refusal = fmt.Errorf("pod %s has non-empty .spec.schedulingGates", name)
		default:
			pod.Spec.NodeName = binding.Target.Name
			for key, value := range binding.Annotations {
				metav1.SetMetaDataAnnotation(&pod.ObjectMeta, key, value)
			}
			setPodCondition(pod, corev1.PodCondition{Type: corev1.PodScheduled})
			return nil
		}
		return apierrors.NewConflict(schema.GroupResource{Resource: "pods/binding"}, name, refusal)
	})
	return succeeded(), err
}
