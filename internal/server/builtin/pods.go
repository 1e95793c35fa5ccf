package builtin

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/generic/registry"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/utils/ptr"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

// preparePod also plays the admission plugins Priority and DefaultTolerationSeconds.
func preparePod(ctx context.Context, pod *corev1.Pod) {
	pod.Status = corev1.PodStatus{Phase: corev1.PodPending, QOSClass: qosClass(pod)}
	if len(pod.Spec.SchedulingGates) > 0 {
		pod.Status.Conditions = []corev1.PodCondition{{
			Type: corev1.PodScheduled, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now(),
			Reason: corev1.PodReasonSchedulingGated, Message: "Scheduling is blocked due to non-empty scheduling gates",
		}}
	}
	tolerateOutages(pod)
	var class schedulingv1.PriorityClass
	classes := schedulingv1.SchemeGroupVersion.WithResource("priorityclasses").GroupResource()
	if record := memstore.From(ctx).Get(memstore.Key(classes, "", pod.Spec.PriorityClassName)); record != nil {
		utilruntime.Must(Decode(record, &class)) // it was encoded from this type
	}
	orNew(&pod.Spec.Priority, class.Value)
	orNew(&pod.Spec.PreemptionPolicy, ptr.Deref(class.PreemptionPolicy, corev1.PreemptLowerPriority))
}

func tolerateOutages(pod *corev1.Pod) {
	for _, key := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		if !slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool {
			return (t.Key == key || t.Key == "") && (t.Effect == corev1.TaintEffectNoExecute || t.Effect == "")
		}) {
			pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{
				Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(300)),
			})
		}
	}
}

func qosClass(pod *corev1.Pod) corev1.PodQOSClass {
	asksForAny, guaranteed := false, true
	eachContainer(&pod.Spec, func(container *corev1.Container) {
		for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			asked, limit := container.Resources.Requests[name], container.Resources.Limits[name]
			asksForAny = asksForAny || !asked.IsZero() || !limit.IsZero()
			guaranteed = guaranteed && !limit.IsZero() && asked.Equal(limit)
		}
	})
	switch {
	case !asksForAny:
		return corev1.PodQOSBestEffort
	case guaranteed:
		return corev1.PodQOSGuaranteed
	}
	return corev1.PodQOSBurstable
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
	if binding.Target.Name == "" {
		return nil, apierrors.NewInvalid(
			schema.GroupKind{Kind: "Binding"},
			name,
			field.ErrorList{field.Required(field.NewPath("target", "name"), "")},
		)
	}
	_, err := edit(ctx, b.pods, name, options.DryRun, func(pod *corev1.Pod) error {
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
			setPodCondition(pod, corev1.PodCondition{Type: corev1.PodScheduled})
			return nil
		}
		return apierrors.NewConflict(schema.GroupResource{Resource: "pods/binding"}, name, refusal)
	})
	return succeeded(), err
}

// evictions deletes a pod if its PodDisruptionBudget allows that.
type evictions struct {
	pods   *registry.Store
	status part
}

func (evictions) New() runtime.Object { return &policyv1.Eviction{} }

func (evictions) Destroy() {}

func (e evictions) Create(
	ctx context.Context,
	name string,
	object runtime.Object,
	admit rest.ValidateObjectFunc,
	options *metav1.CreateOptions,
) (runtime.Object, error) {
	if err := admitNamed(ctx, name, object, admit); err != nil {
		return nil, err
	}
	deletion := cmp.Or(object.(*policyv1.Eviction).DeleteOptions, &metav1.DeleteOptions{})
	if len(options.DryRun) > 0 {
		deletion.DryRun = options.DryRun
	}
	stored, err := e.pods.Get(ctx, name, &metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	pod := stored.(*corev1.Pod)
	if !hasEnded(pod) && pod.Status.Phase != corev1.PodPending && pod.DeletionTimestamp == nil {
		if err := spendBudget(ctx, pod, deletion.DryRun); err != nil {
			return nil, err
		}
	}
	if _, _, err := e.pods.Delete(ctx, name, rest.ValidateAllObjectFunc, deletion); err != nil {
		return nil, err
	}
	_, err = edit(ctx, e.status, name, deletion.DryRun, func(pod *corev1.Pod) error {
		setPodCondition(
			pod,
			corev1.PodCondition{Type: corev1.DisruptionTarget, Reason: "EvictionByEvictionAPI", Message: "Eviction API: evicting"},
		)
		return nil
	})
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, err
	}
	return succeeded(), nil
}

// spendBudget goes by a budget's status, which on a cluster the disruption controller keeps.
func spendBudget(ctx context.Context, pod *corev1.Pod, dryRun []string) error {
	resource := policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets")
	storage, err := storeOf(resource, "status")
	if err != nil {
		return err
	}
	budgets := storage.(part)
	list, err := budgets.store.List(ctx, nil)
	if err != nil {
		return err
	}
	covering := slices.DeleteFunc(list.(*policyv1.PodDisruptionBudgetList).Items, func(budget policyv1.PodDisruptionBudget) bool {
		selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
		return err != nil || !selector.Matches(labels.Set(pod.Labels))
	})
	if len(covering) == 0 {
		return nil
	}
	if len(covering) > 1 {
		return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: http.StatusInternalServerError,
			Message: "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support."}}
	}
	ready := slices.ContainsFunc(
		pod.Status.Conditions,
		func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue },
	)
	_, err = edit(ctx, budgets, covering[0].Name, dryRun, func(budget *policyv1.PodDisruptionBudget) error {
		status := &budget.Status
		always := ptr.Deref(budget.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow
		if !ready && (always || (status.DesiredHealthy > 0 && status.CurrentHealthy >= status.DesiredHealthy)) {
			return nil // it was not counted as healthy
		}
		if status.ObservedGeneration < budget.Generation || status.DisruptionsAllowed <= 0 {
			refusal := apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", 0)
			why := fmt.Sprintf(
				"The disruption budget %s needs %d healthy pods and has %d currently",
				budget.Name,
				status.DesiredHealthy,
				status.CurrentHealthy,
			)
			refusal.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: policyv1.DisruptionBudgetCause, Message: why}}
			return refusal
		}
		if status.DisruptionsAllowed--; status.DisruptedPods == nil {
			status.DisruptedPods = map[string]metav1.Time{}
		}
		status.DisruptedPods[pod.Name] = metav1.Now()
		return nil
	})
	return err
}
