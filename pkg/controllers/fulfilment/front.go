package fulfilment

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/fleet/controller"
)

// sync does what needs only the front cluster, and hands a placed order to its hub's own workers.
func (r *reconciler) sync(ctx context.Context, orderName string) error {
	r.refreshHubs()
	if orderName == everyRecord {
		return r.tendRecords(ctx)
	}
	o, err := r.get(orderName)
	if o == nil || o.DeletionTimestamp != nil {
		delete(r.waiting, orderName)
	}
	if o == nil {
		return err
	}
	held, deleted := slices.Contains(o.Finalizers, finalizer), o.DeletionTimestamp != nil
	rival, err := r.rival(o)
	switch {
	case err != nil || (!held && deleted):
		return err
	case !held:
		return r.patchFinalizer(ctx, o, controller.WithFinalizer)
	case o.damaged != nil:
		return r.report(ctx, o, fulfillmentv1alpha1.StateBlocked, o.damaged)
	case deleted && (o.hub() == "" || rival != ""):
		return r.patchFinalizer(ctx, o, controller.WithoutFinalizer)
	case rival != "":
		return r.report(ctx, o, fulfillmentv1alpha1.StateBlocked, fmt.Errorf("the order %q has the same host: delete the one that should not", rival))
	case o.hub() == "":
		return r.place(ctx, o)
	}
	written, err := r.save(ctx, o)
	if err != nil {
		return err
	}
	if written {
		r.queue.Add(orderName)
		return nil
	}
	return r.handOver(ctx, o)
}

// handOver gives a placed order to its hub's workers, or says why those can do nothing.
func (r *reconciler) handOver(ctx context.Context, o *order) error {
	h := r.hubs[o.hub()]
	switch {
	case h == nil:
		return r.report(ctx, o, fulfillmentv1alpha1.StateBlocked, fmt.Errorf(
			`the record of hub %q is gone. If the hub is too, make an empty Secret of that name with the annotation %s: "true"`,
			o.hub(),
			annotationDecommissioned,
		))
	case isDecommissioned(h.record) && o.DeletionTimestamp != nil:
		return r.abandon(ctx, o)
	case isDecommissioned(h.record):
		return r.report(ctx, o, fulfillmentv1alpha1.StateBlocked, fmt.Errorf("hub %q is decommissioned", h.name))
	case h.refused != nil:
		return r.report(ctx, o, fulfillmentv1alpha1.StateBlocked, h.refused)
	}
	if fault := h.probe.last().fault; fault != nil {
		return r.report(ctx, o, fulfillmentv1alpha1.StateBlocked, fmt.Errorf("hub %q: %w", h.name, fault))
	}
	h.queue.Add(o.Name)
	return nil
}

// userDataOf returns the Secret that an order names, or nil.
func (r *reconciler) userDataOf(o *order) (*corev1.Secret, error) {
	return controller.Cached[*corev1.Secret](r.secrets, r.Namespace, o.Spec.UserDataSecret)
}

// abandon lets a deleted order go without its instance.
func (r *reconciler) abandon(ctx context.Context, o *order) error {
	// Letting go on the word of a stale cache would leak the host.
	record, err := r.Kube.CoreV1().Secrets(r.Namespace).Get(ctx, o.hub(), metav1.GetOptions{})
	if err != nil || !isDecommissioned(record) {
		return errors.Join(errors.New("the cache has an old version of the hub's record"), err)
	}
	r.warn(o, "HubDecommissioned", fmt.Sprintf("hub %q is decommissioned, so this order's instance was not deleted", o.hub()))
	return r.patchFinalizer(ctx, o, controller.WithoutFinalizer)
}
