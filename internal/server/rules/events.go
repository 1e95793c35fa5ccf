package rules

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// coreEvent is lenient unless the event has the newer API's time.
func (c *checker) coreEvent(event *corev1.Event) {
	about, at := event.InvolvedObject.Namespace, field.NewPath("involvedObject", "namespace")
	if event.EventTime.IsZero() {
		c.refuseIf(cmp.Or(about, metav1.NamespaceDefault) != event.Namespace, at, about, "does not match event.namespace")
		return
	}
	c.refuseIf(about == "" && event.Namespace != metav1.NamespaceDefault && event.Namespace != metav1.NamespaceSystem, at, about, "does not match event.namespace")
	c.requireIf(event.ReportingController == "", field.NewPath("reportingComponent"), "")
	c.text(event.ReportingController, field.NewPath("reportingComponent"), content.IsLabelKey)
	for _, text := range []struct{ name, value string }{{"reportingInstance", event.ReportingInstance}, {"action", event.Action}, {"reason", event.Reason}} {
		c.requireIf(text.value == "", field.NewPath(text.name), "")
		c.refuseIf(len(text.value) > 128, field.NewPath(text.name), "", "can have at most 128 characters")
	}
	c.refuseIf(len(event.Message) > 1024, field.NewPath("message"), "", "can have at most 1024 characters")
}

func (c *checker) newEvent(event *eventsv1.Event) {
	c.coreEvent(&corev1.Event{
		ObjectMeta: event.ObjectMeta, InvolvedObject: event.Regarding, EventTime: event.EventTime, Message: event.Note,
		ReportingController: event.ReportingController, ReportingInstance: event.ReportingInstance, Action: event.Action, Reason: event.Reason,
	})
	c.requireIf(event.EventTime.IsZero(), field.NewPath("eventTime"), "")
	c.oneOf(event.Type, field.NewPath("type"), corev1.EventTypeNormal, corev1.EventTypeWarning)
	hasOldFields := event.DeprecatedCount != 0 || event.DeprecatedSource != corev1.EventSource{} ||
		!event.DeprecatedFirstTimestamp.IsZero() || !event.DeprecatedLastTimestamp.IsZero()
	c.refuseIf(hasOldFields, field.NewPath("count"), "", "the deprecated fields need to be unset")
	c.series(event.Series)
}

func (c *checker) series(series *eventsv1.EventSeries) {
	if series != nil {
		c.refuseIf(series.Count < 2, field.NewPath("series", "count"), "", "should be at least 2")
		c.requireIf(series.LastObservedTime.IsZero(), field.NewPath("series", "lastObservedTime"), "")
	}
}

func (c *checker) eventChange(event, old *eventsv1.Event) {
	if !same(event.Series, old.Series) {
		c.series(event.Series)
	}
	fixed := *old
	fixed.TypeMeta, fixed.ObjectMeta, fixed.Series = event.TypeMeta, event.ObjectMeta, event.Series
	c.forbidIf(!same(&fixed, event), field.NewPath("note"), "field is immutable: of an event, only the series can change")
}
