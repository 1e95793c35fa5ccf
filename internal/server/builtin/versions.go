package builtin

import (
	"cmp"
	"encoding/json"
	"fmt"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
)

func eventToCore(event *eventsv1.Event) (*corev1.Event, error) {
	core := &corev1.Event{
		ObjectMeta:          event.ObjectMeta,
		InvolvedObject:      event.Regarding,
		Related:             event.Related,
		Reason:              event.Reason,
		Message:             event.Note,
		Type:                event.Type,
		Action:              event.Action,
		EventTime:           event.EventTime,
		ReportingController: event.ReportingController,
		ReportingInstance:   event.ReportingInstance,
		Series:              (*corev1.EventSeries)(event.Series),
		Source:              event.DeprecatedSource,
		FirstTimestamp:      event.DeprecatedFirstTimestamp,
		LastTimestamp:       event.DeprecatedLastTimestamp,
		Count:               event.DeprecatedCount,
	}
	return core, nil
}

func eventFromCore(core *corev1.Event, event *eventsv1.Event) error {
	*event = eventsv1.Event{
		ObjectMeta:               core.ObjectMeta,
		Regarding:                core.InvolvedObject,
		Related:                  core.Related,
		Reason:                   core.Reason,
		Note:                     core.Message,
		Type:                     core.Type,
		Action:                   core.Action,
		EventTime:                core.EventTime,
		ReportingController:      core.ReportingController,
		ReportingInstance:        core.ReportingInstance,
		Series:                   (*eventsv1.EventSeries)(core.Series),
		DeprecatedSource:         core.Source,
		DeprecatedFirstTimestamp: core.FirstTimestamp,
		DeprecatedLastTimestamp:  core.LastTimestamp,
		DeprecatedCount:          core.Count,
	}
	return nil
}

// annotationV2Fields carries what autoscaling/v1 has no field for through a client of that version.
const annotationV2Fields = "autoscaling.alpha.kubernetes.io/v2-fields"

type v2Fields struct {
	Metrics        []autoscalingv2.MetricSpec                       `json:"metrics,omitempty"`
	Behavior       *autoscalingv2.HorizontalPodAutoscalerBehavior   `json:"behavior,omitempty"`
	CurrentMetrics []autoscalingv2.MetricStatus                     `json:"currentMetrics,omitempty"`
	Conditions     []autoscalingv2.HorizontalPodAutoscalerCondition `json:"conditions,omitempty"`
}

func autoscalerFromV2(v2 *autoscalingv2.HorizontalPodAutoscaler, v1 *autoscalingv1.HorizontalPodAutoscaler) error {
	shared, err := convert.To[autoscalingv1.HorizontalPodAutoscaler](v2)
	if err != nil {
		return err
	}
	*v1 = *shared
	others := v2Fields{Behavior: v2.Spec.Behavior, CurrentMetrics: v2.Status.CurrentMetrics, Conditions: v2.Status.Conditions}
	for _, metric := range v2.Spec.Metrics {
		if source := metric.Resource; source != nil && source.Name == corev1.ResourceCPU && source.Target.AverageUtilization != nil {
			v1.Spec.TargetCPUUtilizationPercentage = source.Target.AverageUtilization
		} else {
			others.Metrics = append(others.Metrics, metric)
		}
	}
	text, err := json.Marshal(others)
	if string(text) != "{}" {
		metav1.SetMetaDataAnnotation(&v1.ObjectMeta, annotationV2Fields, string(text))
	}
	return err
}

func autoscalerToV2(v1 *autoscalingv1.HorizontalPodAutoscaler) (*autoscalingv2.HorizontalPodAutoscaler, error) {
	v2, err := convert.To[autoscalingv2.HorizontalPodAutoscaler](v1)
	if err != nil {
		return nil, err
	}
	var others v2Fields
	if err := json.Unmarshal([]byte(cmp.Or(v1.Annotations[annotationV2Fields], "{}")), &others); err != nil {
		return nil, fmt.Errorf("the annotation %s: %w", annotationV2Fields, err)
	}
	delete(v2.Annotations, annotationV2Fields)
	v2.Spec.Metrics, v2.Spec.Behavior = others.Metrics, others.Behavior
	v2.Status.CurrentMetrics, v2.Status.Conditions = others.CurrentMetrics, others.Conditions
	if percent := v1.Spec.TargetCPUUtilizationPercentage; percent != nil {
		v2.Spec.Metrics = append(v2.Spec.Metrics, cpuMetric(*percent))
	}
	defaultAutoscaler(v2)
	return v2, nil
}

func cpuMetric(percent int32) autoscalingv2.MetricSpec {
	target := autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: &percent}
	return autoscalingv2.MetricSpec{Type: autoscalingv2.ResourceMetricSourceType, Resource: &autoscalingv2.ResourceMetricSource{Name: corev1.ResourceCPU, Target: target}}
}
