package simulate

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
)

// hostPool is a BareMetalPool as the operator knows it.
type hostPool struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		HostSets []struct {
			HostType string `json:"hostType"`
			Replicas int    `json:"replicas"`
		} `json:"hostSets"`
	} `json:"spec"`
}

// fillPools looks at the pools every few steps, until ctx ends. It fails only on an instance that the schema refuses.
func (h *Hub) fillPools(ctx context.Context) error {
	for ; ctx.Err() == nil; sleep(ctx, 5*h.options.Step) {
		pools, unread := h.pools.List(ctx, metav1.ListOptions{})
		if unread != nil {
			continue
		}
		for _, stored := range pools.Items {
			if err := h.fill(ctx, &stored); apierrors.IsInvalid(err) {
				return err
			}
		}
	}
	return nil
}

// fill finds a pool's instances by its UID, as the operator does. So a pool that is restored with a new one makes them all again.
func (h *Hub) fill(ctx context.Context, stored *unstructured.Unstructured) error {
	var pool hostPool
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, &pool); err != nil || pool.DeletionTimestamp != nil {
		return err
	}
	instances := h.client.Namespace(pool.Namespace)
	for _, set := range pool.Spec.HostSets {
		marks := labels.Set{"osac.openshift.io/bare-metal-pool-id": string(pool.UID), "osac.openshift.io/host-type": set.HostType}
		members, err := instances.List(ctx, metav1.ListOptions{LabelSelector: marks.String()})
		if err != nil {
			return err
		}
		for range set.Replicas - len(members.Items) {
			member := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"hostType": set.HostType, "templateID": "noop", "externalHostID": ""}}}
			member.SetGroupVersionKind(stored.GroupVersionKind().GroupVersion().WithKind("BareMetalInstance"))
			member.SetGenerateName(pool.Name + "-")
			member.SetLabels(marks)
			member.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(stored, stored.GroupVersionKind())})
			if _, err := instances.Create(ctx, member, metav1.CreateOptions{}); err != nil {
				return err
			}
		}
	}
	return nil
}
