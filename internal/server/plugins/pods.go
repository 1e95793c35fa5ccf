package plugins

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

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

var priorityClasses = schedulingv1.Resource("priorityclasses")

// priorityClass returns the class of a name, or nil. For no name it is the global default, or else a class of priority 0.
func (w write) priorityClass(name string) *schedulingv1.PriorityClass {
	if name != "" {
		return memstore.Find[schedulingv1.PriorityClass](w.store, priorityClasses, "", name)
	}
	for _, class := range memstore.ReadAll[schedulingv1.PriorityClass](w.store, priorityClasses, "") {
		if class.GlobalDefault {
			return class
		}
	}
	return &schedulingv1.PriorityClass{PreemptionPolicy: new(corev1.PreemptLowerPriority)}
}

func (w write) setPriority(pod *corev1.Pod) {
	class := w.priorityClass(pod.Spec.PriorityClassName)
	if class == nil {
		return
	}
	pod.Spec.PriorityClassName = class.Name
	pod.Spec.Priority = cmp.Or(pod.Spec.Priority, &class.Value)
	pod.Spec.PreemptionPolicy = cmp.Or(pod.Spec.PreemptionPolicy, class.PreemptionPolicy)
}

func (w write) checkPriority() error {
	if class, isClass := w.GetObject().(*schedulingv1.PriorityClass); isClass && class.GlobalDefault {
		if other := w.priorityClass("").Name; other != "" && other != class.Name {
			return w.forbid("PriorityClass %v is already marked as default. Only one default can exist", other)
		}
	}
	pod, isPod := w.GetObject().(*corev1.Pod)
	if !isPod || !w.isCreate() {
		return nil
	}
	switch class := w.priorityClass(pod.Spec.PriorityClassName); {
	case class == nil:
		return w.forbid("no PriorityClass with name %v was found", pod.Spec.PriorityClassName)
	case !ptr.Equal(pod.Spec.Priority, &class.Value):
		return w.forbid("the integer value of priority (%d) must not be provided in pod spec; its class gives %d", ptr.Deref(pod.Spec.Priority, 0), class.Value)
	case !ptr.Equal(pod.Spec.PreemptionPolicy, class.PreemptionPolicy):
		return w.forbid("the string value of PreemptionPolicy (%s) must not be provided in pod spec", ptr.Deref(pod.Spec.PreemptionPolicy, ""))
	}
	return nil
}

// runtimeClass returns nil if the pod's class is missing, and an empty class if the pod names none.
func (w write) runtimeClass(pod *corev1.Pod) *nodev1.RuntimeClass {
	class := &nodev1.RuntimeClass{}
	if pod.Spec.RuntimeClassName != nil {
		class = memstore.Find[nodev1.RuntimeClass](w.store, nodev1.Resource("runtimeclasses"), "", *pod.Spec.RuntimeClassName)
	}
	if class != nil {
		class.Overhead, class.Scheduling = cmp.Or(class.Overhead, &nodev1.Overhead{}), cmp.Or(class.Scheduling, &nodev1.Scheduling{})
	}
	return class
}

func (w write) setRuntime(pod *corev1.Pod) {
	class := w.runtimeClass(pod)
	if class == nil {
		return
	}
	if len(pod.Spec.Overhead) == 0 {
		pod.Spec.Overhead = class.Overhead.PodFixed
	}
	if len(class.Scheduling.NodeSelector) > 0 {
		pod.Spec.NodeSelector = labels.Merge(class.Scheduling.NodeSelector, pod.Spec.NodeSelector)
	}
	for _, toleration := range class.Scheduling.Tolerations {
		if !slices.ContainsFunc(pod.Spec.Tolerations, func(own corev1.Toleration) bool { return own.MatchToleration(&toleration) }) {
			pod.Spec.Tolerations = append(pod.Spec.Tolerations, toleration)
		}
	}
}

func (w write) checkRuntime() error {
	pod, isPod := w.GetObject().(*corev1.Pod)
	if !isPod || !w.isCreate() {
		return nil
	}
	switch class := w.runtimeClass(pod); {
	case class == nil:
		return w.forbid("pod rejected: RuntimeClass %q not found", *pod.Spec.RuntimeClassName)
	case !equality.Semantic.DeepEqual(pod.Spec.Overhead, class.Overhead.PodFixed):
		return w.forbid("pod rejected: Pod's Overhead doesn't match RuntimeClass's defined Overhead")
	case labels.Conflicts(pod.Spec.NodeSelector, class.Scheduling.NodeSelector):
		return w.forbid("conflict: the pod's nodeSelector differs from that of its RuntimeClass")
	}
	return nil
}
