package workloads

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
	"github.com/ironpool-dev/ironpool/internal/server/podstatus"
)

func (r *runner) syncDaemonSet(ctx context.Context, set *appsv1.DaemonSet) error {
	o := appsOwner(set, "DaemonSet", set.Spec.Selector)
	if o.isDeleting() {
		return nil
	}
	all, podsErr := owned[corev1.Pod](ctx, o, pods)
	past, historyErr := r.record(ctx, o, &set.Spec.Template, appsv1.DefaultDaemonSetUniqueLabelKey)
	if err := errors.Join(podsErr, historyErr); err != nil {
		return err
	}
	hash := past.latest().Labels[appsv1.DefaultDaemonSetUniqueLabelKey]
	model := newDaemon(o, set, hash)
	byNode := map[string][]*corev1.Pod{}
	for _, pod := range all {
		byNode[nodeOfDaemon(pod)] = append(byNode[nodeOfDaemon(pod)], pod)
	}

	var wanted int32
	var placed []*corev1.Pod
	var failures []error
	for _, node := range memstore.ReadAll[corev1.Node](r.store, nodes, "") {
		here := byNode[node.Name]
		if !fits(model, node, corev1.TaintEffectNoSchedule) {
			if fits(model, node, corev1.TaintEffectNoExecute) {
				delete(byNode, node.Name) // A taint against scheduling leaves a pod that is there.
			}
			continue
		}
		wanted++
		if len(here) == 0 {
			failures = append(failures, r.createPod(ctx, pinned(model, node.Name)))
		} else if !podstatus.HasEnded(here[0]) {
			placed, byNode[node.Name] = append(placed, here[0]), here[1:]
		}
	}
	for _, unwanted := range byNode {
		failures = append(failures, r.deletePods(ctx, unwanted...))
	}

	isAvailable := r.available(set.Spec.MinReadySeconds)
	status := appsv1.DaemonSetStatus{
		ObservedGeneration: set.Generation, DesiredNumberScheduled: wanted, CurrentNumberScheduled: int32(len(placed)),
		NumberReady: count(placed, podstatus.IsReady), NumberAvailable: count(placed, isAvailable), UpdatedNumberScheduled: count(placed, hasRevision(hash)),
	}
	status.NumberUnavailable = wanted - status.NumberAvailable
	if rolling := set.Spec.UpdateStrategy.RollingUpdate; set.Spec.UpdateStrategy.Type == appsv1.RollingUpdateDaemonSetStrategyType {
		mayGo := max(1, share(rolling.MaxUnavailable, wanted, true)) - wanted + count(where(placed, isActive), isAvailable)
		for _, pod := range slices.DeleteFunc(where(placed, isActive), hasRevision(hash)) {
			if isAvailable(pod) {
				if mayGo--; mayGo < 0 {
					continue
				}
			}
			failures = append(failures, r.deletePods(ctx, pod))
		}
	}
	isInUse := func(revision *appsv1.ControllerRevision) bool {
		return slices.ContainsFunc(all, hasRevision(revision.Labels[appsv1.DefaultDaemonSetUniqueLabelKey]))
	}
	return errors.Join(errors.Join(failures...), r.forget(ctx, past, *set.Spec.RevisionHistoryLimit, isInUse),
		writeStatus(ctx, daemonSets, set, status, func(s *appsv1.DaemonSet) *appsv1.DaemonSetStatus { return &s.Status }))
}

// newDaemon returns a DaemonSet's pod, for no node yet.
func newDaemon(o owner, set *appsv1.DaemonSet, hash string) *corev1.Pod {
	pod := newPod(o, &set.Spec.Template)
	pod.Labels = labels.Merge(pod.Labels, labels.Set{
		appsv1.DefaultDaemonSetUniqueLabelKey: hash, "pod-template-generation": set.Annotations[appsv1.DeprecatedTemplateGeneration],
	})
	tolerate := func(effect corev1.TaintEffect, keys ...string) {
		for _, key := range keys {
			pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect})
		}
	}
	tolerate(corev1.TaintEffectNoExecute, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable)
	tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure, corev1.TaintNodePIDPressure, corev1.TaintNodeUnschedulable)
	return pod
}

// pinned returns a copy of a pod that the scheduler can put on only one node.
func pinned(pod *corev1.Pod, node string) *corev1.Pod {
	pod = pod.DeepCopy()
	pod.Spec.Affinity = cmp.Or(pod.Spec.Affinity, &corev1.Affinity{})
	pod.Spec.Affinity.NodeAffinity = cmp.Or(pod.Spec.Affinity.NodeAffinity, &corev1.NodeAffinity{})
	pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
		MatchFields: []corev1.NodeSelectorRequirement{{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{node}}},
	}}}
	return pod
}

// nodeOfDaemon returns the node that a pod is on or is pinned to, or "".
func nodeOfDaemon(pod *corev1.Pod) string {
	affinity := ptr.Deref(ptr.Deref(pod.Spec.Affinity, corev1.Affinity{}).NodeAffinity, corev1.NodeAffinity{})
	for _, term := range ptr.Deref(affinity.RequiredDuringSchedulingIgnoredDuringExecution, corev1.NodeSelector{}).NodeSelectorTerms {
		for _, pin := range term.MatchFields {
			return cmp.Or(pod.Spec.NodeName, strings.Join(pin.Values, ""))
		}
	}
	return pod.Spec.NodeName
}
