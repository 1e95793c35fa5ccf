package workloads

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	schedulinghelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
	"github.com/ironpool-dev/ironpool/internal/server/podstatus"
)

const (
	// anyNode is where pods run in a cluster that has no Node.
	anyNode = "fake-node"
	// annotationSelectedNode tells the storage driver that a claim's first pod has a node.
	annotationSelectedNode = "volume.kubernetes.io/selected-node"
)

// fits goes by a pod's selector and node affinity, and by the taints that are at least as strong as an effect.
func fits(pod *corev1.Pod, node *corev1.Node, weakest corev1.TaintEffect) bool {
	taints := node.Spec.Taints
	if node.Spec.Unschedulable {
		taints = append(slices.Clone(taints), corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
	}
	_, isRepelled := schedulinghelpers.FindMatchingUntoleratedTaint(logr.Discard(), taints, pod.Spec.Tolerations, func(taint *corev1.Taint) bool {
		// The server gives every new Node the taint not-ready, and nothing here would take it off.
		return taint.Key != corev1.TaintNodeNotReady && (taint.Effect == corev1.TaintEffectNoExecute || taint.Effect == weakest)
	}, false)
	matches, err := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node)
	return err == nil && matches && !isRepelled
}

// schedule gives a pod a node, which is stored with its first status. Else it stores in the conditions why it cannot.
func (r *runner) schedule(ctx context.Context, pod *corev1.Pod) error {
	if len(pod.Spec.SchedulingGates) > 0 || pod.Spec.SchedulerName != corev1.DefaultSchedulerName {
		return nil
	}
	node, obstacle := r.chooseNode(pod)
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim == nil || obstacle != "" {
			continue
		}
		var err error
		if obstacle, err = r.awaitClaim(ctx, pod.Namespace, volume.PersistentVolumeClaim.ClaimName, node); err != nil {
			return err
		}
	}
	if obstacle != "" {
		r.unplaced.Insert(r.current)
		return editStatus(ctx, pods, pod, func(stored *corev1.Pod) {
			podstatus.SetCondition(stored, corev1.PodCondition{
				Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: obstacle,
			})
		})
	}
	pod.Spec.NodeName = node
	return nil
}

// chooseNode takes the nodes that fit in turn. It counts no resources.
func (r *runner) chooseNode(pod *corev1.Pod) (node, obstacle string) {
	all := memstore.ReadAll[corev1.Node](r.store, nodes, "")
	if len(all) == 0 {
		return anyNode, ""
	}
	fitting := where(all, func(node *corev1.Node) bool { return fits(pod, node, corev1.TaintEffectNoSchedule) })
	if len(fitting) == 0 {
		return "", fmt.Sprintf("0/%d nodes are available: none matches the pod's selector and affinity, and has only taints that it tolerates", len(all))
	}
	r.turn++
	return fitting[r.turn%len(fitting)].Name, ""
}

func (r *runner) awaitClaim(ctx context.Context, namespace, name, node string) (obstacle string, err error) {
	claim := memstore.Find[corev1.PersistentVolumeClaim](r.store, claims, namespace, name)
	switch {
	case claim == nil || claim.DeletionTimestamp != nil:
		return fmt.Sprintf("persistentvolumeclaim %q not found", name), nil
	case claim.Status.Phase == corev1.ClaimBound:
		return "", nil
	case claim.Annotations[annotationSelectedNode] == "":
		err = edit(ctx, claims, claim, func(stored *corev1.PersistentVolumeClaim) {
			metav1.SetMetaDataAnnotation(&stored.ObjectMeta, annotationSelectedNode, node)
		})
	}
	return "pod has unbound PersistentVolumeClaims", err
}
