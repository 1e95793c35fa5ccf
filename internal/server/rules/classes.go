package rules

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// relateClasses is relate for the objects that admission plugins read.
func (c *checker) relateClasses(value any, at *field.Path) {
	switch v := value.(type) {
	case *schedulingv1.PriorityClass:
		isSystem := v.Name == "system-cluster-critical" || v.Name == "system-node-critical"
		c.forbidIf(!isSystem && strings.HasPrefix(v.Name, "system-"), field.NewPath("metadata", "name"), "priority class names with 'system-' prefix are reserved for system use only")
		c.forbidIf(!isSystem && v.Value > 1_000_000_000, field.NewPath("value"), "maximum allowed value of a user defined priority is 1000000000")
	case *nodev1.Scheduling:
		c.add(metavalidation.ValidateLabels(v.NodeSelector, at.Child("nodeSelector"))...)
		noRepeats(c, v.Tolerations, at.Child("tolerations"))
	case *nodev1.Overhead:
		c.resources(&corev1.ResourceRequirements{Limits: v.PodFixed}, at)
	case *corev1.LimitRangeItem:
		c.limits(v, at)
	}
}

func (c *checker) limits(item *corev1.LimitRangeItem, at *field.Path) {
	if !strings.Contains(string(item.Type), "/") {
		c.oneOf(string(item.Type), at.Child("type"), "Container", "PersistentVolumeClaim", "Pod")
	}
	c.forbidIf(item.Type == corev1.LimitTypePod && len(item.Default)+len(item.DefaultRequest) > 0, at.Child("default"), "may not be specified when `type` is 'Pod'")
	c.requireIf(item.Type == corev1.LimitTypePersistentVolumeClaim && item.Min.Storage().IsZero() && item.Max.Storage().IsZero(),
		at.Child("limits"), "either minimum or maximum storage value is required, but neither was provided")
	rising := []corev1.ResourceList{item.Min, item.DefaultRequest, item.Default, item.Max}
	for i, lesser := range rising {
		for _, greater := range rising[i+1:] {
			for name, amount := range lesser {
				bound, isSet := greater[name]
				c.refuseIf(isSet && amount.Cmp(bound) > 0, at, name, "min, defaultRequest, default and max must be in that order")
			}
		}
	}
	for name, ratio := range item.MaxLimitRequestRatio {
		least, hasLeast := item.Min[name]
		most, hasMost := item.Max[name]
		isTooHigh := hasLeast && hasMost && ratio.AsApproximateFloat64() > most.AsApproximateFloat64()/least.AsApproximateFloat64()
		c.refuseIf(ratio.CmpInt64(1) < 0 || isTooHigh, at.Child("maxLimitRequestRatio").Key(string(name)), ratio.String(), "must be between 1 and max/min")
	}
}
