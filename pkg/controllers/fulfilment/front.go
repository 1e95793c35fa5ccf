package fulfilment

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"github.com/ironpool-dev/ironpool/internal/controller"
)

// sync does what needs only the front cluster, and hands a placed order to its hub's own workers.
func (r *reconciler) sync(ctx context.Context, orderName string) error {
	r.refreshHubs()
	o, err := r.get(orderName)
	if o == nil {
		return err
	}
	held, deleted := slices.Contains(o.Finalizers, finalizer), o.DeletionTimestamp != nil
	h := r.hubs[o.Status.Placement.Hub]
	switch {
	case !held && deleted:
		return nil
	case !held:
		return r.patchFinalizer(ctx, o, controller.WithFinalizer)
	case o.Status.Placement.Hub == "" && deleted:
		return r.patchFinalizer(ctx, o, controller.WithoutFinalizer)
	case o.Status.Placement.Hub == "":
		return r.place(ctx, o)
	case h == nil:
		return r.withoutHub(ctx, o)
	case h.refused != nil:
		return r.report(ctx, o, stateBlocked, h.refused)
	}
	h.queue.Add(orderName)
	return nil
}

func (r *reconciler) place(ctx context.Context, o *order) error {
	catalog, err := controller.Cached(r.catalog, r.Namespace, catalogName)
	if err != nil {
		return err
	}
	var item catalogItem
	if _, err = r.validate(o); err == nil {
		item, err = lookUp(catalog, o.Spec.CatalogItem)
	}
	if err != nil {
		return r.report(ctx, o, stateInvalid, err) // a change of an input wakes it
	}

	var best *hub
	var fewest int
	reasons := []error{fmt.Errorf("there is no usable Secret with the label %s", labelHub)}
	for _, hubName := range slices.Sorted(maps.Keys(r.hubs)) {
		placed, err := r.informer.GetIndexer().IndexKeys(byHub, hubName)
		if err != nil {
			return err
		}
		if h := r.hubs[hubName]; h.refused != nil {
			reasons = append(reasons, h.refused)
		} else if isHub(h.record) && (best == nil || len(placed) < fewest) {
			best, fewest = h, len(placed)
		}
	}
	if best == nil {
		return r.report(ctx, o, statePending, errors.Join(reasons...))
	}
	// The hub is written to only once this is in the cache, or a crash would leak a host.
	return r.setStatus(ctx, o, orderStatus{State: statePlaced, Placement: placement{best.record.Name, best.namespace, item}})
}

func (r *reconciler) validate(o *order) (request, error) {
	userData, err := controller.Cached(r.secrets, r.Namespace, o.Spec.UserDataSecret)
	if err != nil {
		return request{}, err
	}
	return validate(o, userData)
}

func (r *reconciler) withoutHub(ctx context.Context, o *order) error {
	gone := fmt.Errorf("the record of hub %q is gone", o.Status.Placement.Hub)
	if o.DeletionTimestamp == nil {
		return r.report(ctx, o, stateBlocked, gone)
	}
	// Letting go on the word of a stale cache would leak the host.
	_, err := r.Kube.CoreV1().Secrets(r.Namespace).Get(ctx, o.Status.Placement.Hub, metav1.GetOptions{})
	if !apierrors.IsNotFound(err) {
		return errors.Join(errors.New("the hub's record is not in the cache yet"), err)
	}
	klog.FromContext(ctx).Info("Taking the hub for decommissioned", "hub", o.Status.Placement.Hub)
	r.warn(o, "HubDecommissioned", gone.Error()+", so its instance was not deleted")
	return r.patchFinalizer(ctx, o, controller.WithoutFinalizer)
}

// refreshHubs keeps one running hub for each record. A Secret that has lost the label gets no new
// orders, but stays a hub for those that it has.
func (r *reconciler) refreshHubs() {
	records := map[string]*corev1.Secret{}
	inUse := r.informer.GetIndexer().ListIndexFuncValues(byHub)
	for _, cached := range r.secrets.GetStore().List() {
		if secret := cached.(*corev1.Secret); isHub(secret) || slices.Contains(inUse, secret.Name) {
			records[secret.Name] = secret
		}
	}
	for hubName, h := range r.hubs {
		if record := records[hubName]; record != nil && maps.EqualFunc(record.Data, h.record.Data, slices.Equal) {
			h.record = record
			continue
		}
		h.stop()
		delete(r.hubs, hubName)
	}
	for hubName, record := range records {
		if r.hubs[hubName] == nil {
			r.hubs[hubName] = r.startHub(record)
			r.wake(byHub, hubName)
		}
	}
}
