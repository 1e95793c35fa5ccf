package builtin

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/registry/generic/registry"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/utils/ptr"

	"github.com/ironpool-dev/ironpool/internal/server/podstatus"
)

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
	if err := checkPreconditions(pod, ptr.Deref(deletion.Preconditions, metav1.Preconditions{})); err != nil {
		return nil, err
	}
	if !podstatus.HasEnded(pod) && pod.Status.Phase != corev1.PodPending && pod.DeletionTimestamp == nil {
		if err := spendBudget(ctx, pod, deletion.DryRun); err != nil {
			return nil, err
		}
	}
	// The condition comes first, so that a watcher sees it even of a pod that goes at once.
	marked, err := edit(ctx, e.status, name, deletion.DryRun, func(pod *corev1.Pod) error {
		podstatus.SetCondition(pod, corev1.PodCondition{
			Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: "EvictionByEvictionAPI", Message: "Eviction API: evicting",
		})
		return nil
	})
	if err != nil {
		return nil, err
	}
	if asked := deletion.Preconditions; asked != nil && asked.ResourceVersion != nil {
		asked.ResourceVersion = &marked.(*corev1.Pod).ResourceVersion
	}
	if _, _, err := e.pods.Delete(ctx, name, rest.ValidateAllObjectFunc, deletion); err != nil {
		return nil, err
	}
	return succeeded(), nil
}

// spendBudget goes by a budget's status, which on a cluster the disruption controller keeps.
func spendBudget(ctx context.Context, pod *corev1.Pod, dryRun []string) error {
	resource := policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets")
	ofStatus, err := storeOf(resource, "status")
	if err != nil {
		return err
	}
	budgets := ofStatus.(part)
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
	_, err = edit(ctx, budgets, covering[0].Name, dryRun, func(budget *policyv1.PodDisruptionBudget) error {
		status := &budget.Status
		always := ptr.Deref(budget.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow
		if !podstatus.IsReady(pod) && (always || (status.DesiredHealthy > 0 && status.CurrentHealthy >= status.DesiredHealthy)) {
			return nil // It was not counted as healthy.
		}
		if status.ObservedGeneration < budget.Generation {
			return againstBudget(10, "The disruption budget %s is still being processed by the server.", budget.Name)
		}
		if status.DisruptionsAllowed <= 0 {
			return againstBudget(0, "The disruption budget %s needs %d healthy pods and has %d currently", budget.Name, status.DesiredHealthy, status.CurrentHealthy)
		}
		if status.DisruptionsAllowed--; status.DisruptedPods == nil {
			status.DisruptedPods = map[string]metav1.Time{}
		}
		status.DisruptedPods[pod.Name] = metav1.Now()
		return nil
	})
	return err
}

func againstBudget(retryAfterSeconds int, format string, args ...any) error {
	refusal := apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", retryAfterSeconds)
	refusal.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: policyv1.DisruptionBudgetCause, Message: fmt.Sprintf(format, args...)}}
	return refusal
}
