package builtin

import (
	"context"
	"fmt"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/utils/ptr"

	"github.com/ironpool-dev/ironpool/internal/server/podstatus"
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

// gracefulPods keeps a deleted pod that may be running until its kubelet deletes it with no grace.
type gracefulPods struct{ strategy }

func (gracefulPods) CheckGracefulDelete(_ context.Context, object runtime.Object, options *metav1.DeleteOptions) bool {
	pod := object.(*corev1.Pod)
	seconds := ptr.Deref(options.GracePeriodSeconds, ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, 0))
	if pod.Spec.NodeName == "" || podstatus.HasEnded(pod) {
		seconds = 0
	}
	options.GracePeriodSeconds = &seconds
	return true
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

func checkPreconditions(pod *corev1.Pod, asked metav1.Preconditions) error {
	if err := (&storage.Preconditions{UID: asked.UID, ResourceVersion: asked.ResourceVersion}).Check(pod.Name, pod); err != nil {
		return apierrors.NewConflict(corev1.Resource("pods"), pod.Name, err)
	}
	return nil
}

func preconditionsOf(binding *corev1.Binding) (asked metav1.Preconditions) {
	if binding.UID != "" {
		asked.UID = &binding.UID
	}
	if binding.ResourceVersion != "" {
		asked.ResourceVersion = &binding.ResourceVersion
	}
	return asked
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
		if err := checkPreconditions(pod, preconditionsOf(binding)); err != nil {
			return err
		}
		var refusal error
		switch {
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
			podstatus.SetCondition(pod, corev1.PodCondition{Type: corev1.PodScheduled, Status: corev1.ConditionTrue})
			return nil
		}
		return apierrors.NewConflict(schema.GroupResource{Resource: "pods/binding"}, name, refusal)
	})
	return succeeded(), err
}
