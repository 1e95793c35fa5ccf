package plugins

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

// limitsOf returns the entries of one type in the namespace's LimitRanges.
func (w write) limitsOf(kind corev1.LimitType) (items []corev1.LimitRangeItem) {
	for _, limitRange := range memstore.ReadAll[corev1.LimitRange](w.store, corev1.Resource("limitranges"), w.GetNamespace()) {
		for _, item := range limitRange.Spec.Limits {
			if item.Type == kind {
				items = append(items, item)
			}
		}
	}
	return items
}

func (w write) setLimits(pod *corev1.Pod) {
	var done []string
	fill := func(list *corev1.ResourceList, defaults corev1.ResourceList, what string) {
		var names []string
		for _, name := range slices.Sorted(maps.Keys(defaults)) {
			if _, isSet := (*list)[name]; isSet {
				continue
			}
			if *list == nil {
				*list = corev1.ResourceList{}
			}
			(*list)[name], names = defaults[name], append(names, string(name))
		}
		if len(names) > 0 {
			done = append(done, strings.Join(names, ", ")+" "+what)
		}
	}
	for _, item := range w.limitsOf(corev1.LimitTypeContainer) {
		fillEach := func(containers []corev1.Container, kind string) {
			for i := range containers {
				fill(&containers[i].Resources.Requests, item.DefaultRequest, "request for "+kind+" "+containers[i].Name)
				fill(&containers[i].Resources.Limits, item.Default, "limit for "+kind+" "+containers[i].Name)
			}
		}
		fillEach(pod.Spec.Containers, "container")
		fillEach(pod.Spec.InitContainers, "init container")
	}
	if len(done) > 0 {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, "kubernetes.io/limit-ranger", "LimitRanger plugin set: "+strings.Join(done, "; "))
	}
}

func (w write) checkLimits() error {
	var faults []string
	check := func(kind corev1.LimitType, asked corev1.ResourceRequirements) {
		for _, item := range w.limitsOf(kind) {
			faults = append(faults, faultsAgainst(item, asked)...)
		}
	}
	switch object := w.GetObject().(type) {
	case *corev1.Pod:
		if !w.isCreate() && w.GetSubresource() != "resize" {
			return nil
		}
		for _, container := range slices.Concat(object.Spec.Containers, object.Spec.InitContainers) {
			check(corev1.LimitTypeContainer, container.Resources)
		}
		check(corev1.LimitTypePod, totalsOf(object, resourcehelper.PodResourcesOptions{ExcludeOverhead: true}))
	case *corev1.PersistentVolumeClaim:
		if w.GetSubresource() == "" && object.DeletionTimestamp == nil {
			// Only a claim's requests count.
			check(corev1.LimitTypePersistentVolumeClaim, corev1.ResourceRequirements{Requests: object.Spec.Resources.Requests, Limits: object.Spec.Resources.Requests})
		}
	}
	if len(faults) == 0 {
		return nil
	}
	slices.Sort(faults)
	return w.forbid("%s", strings.Join(slices.Compact(faults), ", "))
}

func totalsOf(pod *corev1.Pod, options resourcehelper.PodResourcesOptions) corev1.ResourceRequirements {
	return corev1.ResourceRequirements{Requests: resourcehelper.PodRequests(pod, options), Limits: resourcehelper.PodLimits(pod, options)}
}

func faultsAgainst(item corev1.LimitRangeItem, asked corev1.ResourceRequirements) (faults []string) {
	// bound needs an amount in the first of its lists, and refuses one in either that is on the wrong side.
	bound := func(word string, bounds corev1.ResourceList, wrongSide int, needed string, lists map[string]corev1.ResourceList) {
		for name, limit := range bounds {
			rule := fmt.Sprintf("%s %s usage per %s is %s", word, name, item.Type, limit.String())
			for what, list := range lists {
				amount, isSet := list[name]
				if !isSet && what == needed {
					faults = append(faults, fmt.Sprintf("%s.  No %s is specified", rule, what))
				}
				if isSet && amount.Cmp(limit) == wrongSide {
					faults = append(faults, fmt.Sprintf("%s, but %s is %s", rule, what, amount.String()))
				}
			}
		}
	}
	both := map[string]corev1.ResourceList{"request": asked.Requests, "limit": asked.Limits}
	bound("minimum", item.Min, -1, "request", both)
	bound("maximum", item.Max, 1, "limit", both)
	for name, most := range item.MaxLimitRequestRatio {
		request, limit := asked.Requests[name], asked.Limits[name]
		if request.IsZero() || limit.IsZero() || limit.AsApproximateFloat64()/request.AsApproximateFloat64() > most.AsApproximateFloat64() {
			faults = append(faults, fmt.Sprintf("%s max limit to request ratio per %s is %s, but the limit is %s and the request %s",
				name, item.Type, most.String(), limit.String(), request.String()))
		}
	}
	return faults
}
