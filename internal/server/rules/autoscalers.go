package rules

import (
	"cmp"
	"slices"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// relateAutoscaling is relate for both versions of a HorizontalPodAutoscaler.
func (c *checker) relateAutoscaling(value any, at *field.Path) {
	switch v := value.(type) {
	case *autoscalingv1.HorizontalPodAutoscalerSpec:
		c.replicaRange(v.MinReplicas, v.MaxReplicas, false)
		c.scaleTarget(autoscalingv2.CrossVersionObjectReference(v.ScaleTargetRef))
	case *autoscalingv2.HorizontalPodAutoscalerSpec:
		c.replicaRange(v.MinReplicas, v.MaxReplicas, slices.ContainsFunc(v.Metrics, func(m autoscalingv2.MetricSpec) bool { return m.Object != nil || m.External != nil }))
		c.scaleTarget(v.ScaleTargetRef)
	case *autoscalingv2.MetricSpec:
		c.metric(v, at)
	case *autoscalingv2.MetricTarget:
		for name, amount := range map[string]*resource.Quantity{"value": v.Value, "averageValue": v.AverageValue} {
			c.refuseIf(amount != nil && amount.Sign() <= 0, at.Child(name), amount, "must be positive")
		}
	}
}

// replicaRange lets an autoscaler go to no replicas only if it has a metric that needs no pod.
func (c *checker) replicaRange(least *int32, most int32, mayBeZero bool) {
	c.refuseIf(*least < 0 || (*least == 0 && !mayBeZero), spec.Child("minReplicas"), *least, "must be greater than or equal to 1")
	c.refuseIf(most < max(1, *least), spec.Child("maxReplicas"), most, "must be greater than 0, and greater than or equal to `minReplicas`")
}

func (c *checker) scaleTarget(target autoscalingv2.CrossVersionObjectReference) {
	version, err := schema.ParseGroupVersion(target.APIVersion)
	c.refuseIf(err != nil || (version.Group == "" && target.Kind != "ReplicationController"),
		spec.Child("scaleTargetRef", "apiVersion"), target.APIVersion, "apiVersion must specify API group")
}

func (c *checker) metric(metric *autoscalingv2.MetricSpec, at *field.Path) {
	source := func(isSet bool, kind autoscalingv2.MetricSourceType, name string) bool {
		c.pairs(isSet, metric.Type == kind, at.Child(name), "type is "+string(kind))
		return isSet
	}
	oneOf := func(name string, isFirstSet, isSecondSet bool) {
		c.refuseIf(isFirstSet == isSecondSet, at.Child(name, "target"), field.OmitValueType{}, "must set exactly one value that suits the metric")
	}
	if source(metric.Resource != nil, autoscalingv2.ResourceMetricSourceType, "resource") {
		oneOf("resource", metric.Resource.Target.AverageUtilization != nil, metric.Resource.Target.AverageValue != nil)
	}
	if source(metric.ContainerResource != nil, autoscalingv2.ContainerResourceMetricSourceType, "containerResource") {
		oneOf("containerResource", metric.ContainerResource.Target.AverageUtilization != nil, metric.ContainerResource.Target.AverageValue != nil)
	}
	if source(metric.External != nil, autoscalingv2.ExternalMetricSourceType, "external") {
		oneOf("external", metric.External.Target.Value != nil, metric.External.Target.AverageValue != nil)
	}
	if source(metric.Pods != nil, autoscalingv2.PodsMetricSourceType, "pods") {
		oneOf("pods", metric.Pods.Target.AverageValue != nil, false)
	}
	if source(metric.Object != nil, autoscalingv2.ObjectMetricSourceType, "object") {
		oneOf("object", cmp.Or(metric.Object.Target.Value, metric.Object.Target.AverageValue) != nil, false)
	}
}
