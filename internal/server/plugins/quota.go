package plugins

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apiserver/pkg/admission"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

// Quotas is the resource whose objects can refuse a create of any kind.
var Quotas = corev1.Resource("resourcequotas")

// ChargeQuotas is the last plugin. It refuses a new object that a ResourceQuota has no room for, and else counts it.
// As on a server it goes by the quota's status, which only a controller or a test writes.
func ChargeQuotas(ctx context.Context, attributes admission.Attributes) error {
	w := writeOf(ctx, attributes)
	if !w.isCreate() || w.GetNamespace() == "" {
		return nil
	}
	var charged []string
	for _, quota := range memstore.ReadAll[corev1.ResourceQuota](w.store, Quotas, w.GetNamespace()) {
		if len(quota.Spec.Scopes) > 0 || quota.Spec.ScopeSelector != nil {
			continue
		}
		if err := w.charge(quota); err != nil {
			return err
		}
		charged = append(charged, quota.Name)
	}
	if w.IsDryRun() {
		return nil
	}
	for _, name := range charged {
		if err := memstore.Rewrite(ctx, Quotas, w.GetNamespace(), name, w.charge); err != nil {
			return err
		}
	}
	return nil
}

// charge adds the new object to what a quota has used.
func (w write) charge(quota *corev1.ResourceQuota) error {
	usage := w.usage()
	for _, name := range slices.Sorted(maps.Keys(quota.Status.Hard)) {
		if pod, isPod := w.GetObject().(*corev1.Pod); isPod && leavesOut(pod, name) {
			return w.forbid("failed quota: %s: must specify %s", quota.Name, name)
		}
		amount, counts := usage[name]
		if !counts {
			continue
		}
		used, isKnown := quota.Status.Used[name]
		if !isKnown {
			return w.forbid("status unknown for quota: %s, resources: %s", quota.Name, name)
		}
		total, hard := used.DeepCopy(), quota.Status.Hard[name]
		if total.Add(amount); total.Cmp(hard) > 0 && !amount.IsZero() {
			return w.forbid("exceeded quota: %s, requested: %s=%s, used: %[2]s=%[4]s, limited: %[2]s=%[5]s", quota.Name, name, amount.String(), used.String(), hard.String())
		}
		quota.Status.Used[name] = total
	}
	return nil
}

func (w write) usage() corev1.ResourceList {
	written, one := w.GetResource().GroupResource(), *resource.NewQuantity(1, resource.DecimalSI)
	usage := corev1.ResourceList{corev1.ResourceName("count/" + written.String()): one}
	if written.Group == "" {
		usage[corev1.ResourceName(written.Resource)] = one
	}
	switch object := w.GetObject().(type) {
	case *corev1.Pod:
		totals := totalsOf(object, resourcehelper.PodResourcesOptions{})
		for name, amount := range totals.Requests {
			usage[name], usage["requests."+name] = amount, amount
		}
		for name, amount := range totals.Limits {
			usage["limits."+name] = amount
		}
	case *corev1.PersistentVolumeClaim:
		usage[corev1.ResourceRequestsStorage] = *object.Spec.Resources.Requests.Storage()
	}
	return usage
}

// leavesOut says whether a container lacks the CPU or memory that a quota of this name counts.
func leavesOut(pod *corev1.Pod, counted corev1.ResourceName) bool {
	plain, isLimit := strings.CutPrefix(string(counted), "limits.")
	name := corev1.ResourceName(strings.TrimPrefix(plain, "requests."))
	if name != corev1.ResourceCPU && name != corev1.ResourceMemory {
		return false
	}
	return slices.ContainsFunc(slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers), func(container corev1.Container) bool {
		list := container.Resources.Requests
		if isLimit {
			list = container.Resources.Limits
		}
		_, isSet := list[name]
		return !isSet
	})
}
