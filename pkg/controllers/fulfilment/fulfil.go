package fulfilment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/gentype"

	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/fleet/controller"
	"github.com/ironpool-dev/ironpool/internal/fleet/orders"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
)

// hubTimeout leaves a sync the time to report a hub that does not answer.
const hubTimeout = 20 * time.Second

// sync brings one placed order's instance in line with it, and copies the instance's state back.
func (h *hub) sync(ctx context.Context, orderName string) error {
	o, err := h.front.get(orderName)
	if o == nil || o.hub() != h.name || !slices.Contains(o.Finalizers, finalizer) || h.probe.last().fault != nil {
		return err // the front's worker reports a hub that does not answer
	}
	if rival, err := h.front.rival(o); rival != "" || err != nil {
		return err
	}
	hubCtx, cancel := context.WithTimeout(ctx, hubTimeout)
	defer cancel()

	err = h.carryOut(ctx, hubCtx, o)
	fault, isHubs := errors.AsType[hubFault](err)
	if !isHubs || apierrors.IsConflict(err) || ctx.Err() != nil {
		return err
	}
	err = fmt.Errorf("hub %q: %w", h.name, fault.error)
	return errors.Join(err, h.front.report(ctx, o, fulfillmentv1alpha1.StateBlocked, err))
}

// hubFault is an error that the order reports as Blocked. Any other is of the front cluster, and only makes the sync try again.
type hubFault struct{ error }

func (f hubFault) Unwrap() error { return f.error }

// carryOut uses hubCtx for each request to the hub.
func (h *hub) carryOut(ctx, hubCtx context.Context, o *order) error {
	cluster, found, err := h.locate(hubCtx, o)
	switch {
	case errors.Is(err, errUnproven) && o.DeletionTimestamp != nil:
		return h.front.patchFinalizer(ctx, o, controller.WithoutFinalizer) // Nothing on the hub is this order's.
	case err != nil:
		return hubFault{err}
	case cluster != o.bound.Cluster || o.unproven:
		o.bound.Cluster, o.unproven = cluster, false
		status := o.Status
		status.State = cmp.Or(status.State, fulfillmentv1alpha1.StatePlaced)
		defer h.front.queue.Add(o.Name) // The binding has another copy to write.
		return h.front.setStatus(ctx, o, status)
	case o.DeletionTimestamp != nil:
		gone, err := h.remove(hubCtx, o, found)
		if err != nil {
			return hubFault{err}
		}
		if gone {
			return h.front.patchFinalizer(ctx, o, controller.WithoutFinalizer)
		}
		h.queue.AddAfter(o.Name, 5*time.Second) // The informer may not be watching.
		return h.front.reportOutcome(ctx, o, orders.Outcome{State: fulfillmentv1alpha1.StateDeleting, Cause: h.whyNotGone(hubCtx, found)})
	}

	h.queue.AddAfter(o.Name, time.Minute) // No watch tells of the hub's Secrets.
	if found != nil && found.DeletionTimestamp != nil {
		return h.front.report(ctx, o, fulfillmentv1alpha1.StateDeleting, nil)
	}
	if found == nil {
		// A cache that is behind may show an order that is gone, and nothing would ever free a host that was taken for it.
		live, err := h.front.client.Get(ctx, o.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) || (err == nil && (live.UID != o.UID || live.DeletionTimestamp != nil)) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("read the order before it takes a host: %w", err)
		}
	}
	outcome, err := h.fulfil(hubCtx, o, found)
	if err != nil {
		return hubFault{err}
	}
	return h.front.reportOutcome(ctx, o, outcome)
}

// locate makes sure that this is the order's cluster, and returns its identity and the order's instance, or nil.
func (h *hub) locate(ctx context.Context, o *order) (cluster string, found *metav1.PartialObjectMetadata, err error) {
	if placedIn := o.bound.Placement.Namespace; placedIn != h.namespace {
		return "", nil, fmt.Errorf("its record names namespace %q, but the order was placed in %q", h.namespace, placedIn)
	}
	if cluster, err = h.identity(ctx); err != nil {
		return "", nil, err
	}
	confirmed := cluster == h.confirmed
	advice := fmt.Sprintf("if the record is right, annotate it %s: %s", annotationConfirmed, cluster)
	if o.bound.Cluster != "" && o.bound.Cluster != cluster && !confirmed {
		return "", nil, fmt.Errorf("its record leads to another cluster than the order was placed on; %s", advice)
	}
	if found, err = h.find(ctx, o); err != nil {
		return "", nil, err
	}
	if o.unproven {
		return cluster, found, h.prove(ctx, o, found)
	}
	hadHost := o.Status.State != fulfillmentv1alpha1.StatePlaced && o.Status.State != fulfillmentv1alpha1.StateDeleting
	if o.bound.Cluster == "" && found == nil && hadHost && !confirmed {
		return "", nil, fmt.Errorf("the order's instance is not there, so its record may lead to another cluster; %s", advice)
	}
	return cluster, found, nil
}

// find returns the order's instance, or nil. It goes by the label, since older ones have random names.
// It reads only metadata, which decodes whatever else the instance has.
func (h *hub) find(ctx context.Context, o *order) (*metav1.PartialObjectMetadata, error) {
	var found []*metav1.PartialObjectMetadata
	var err error
	// A deletion asks the hub itself, because a stale cache would leak the host.
	if h.instances.HasSynced() && o.DeletionTimestamp == nil {
		found, err = controller.Indexed[*metav1.PartialObjectMetadata](h.instances, byID, o.id())
	}
	if err == nil && len(found) == 0 {
		var list *metav1.PartialObjectMetadataList
		ofOrder := labels.Set{osacv1alpha1.LabelOrderID: o.id()}.String()
		if list, err = h.metadata.List(ctx, metav1.ListOptions{LabelSelector: ofOrder}); err == nil {
			found = gentype.ToPointerSlice(list.Items)
		}
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("find the instance: %w", err)
	case len(found) > 1:
		names := []string{found[0].Name, found[1].Name}
		slices.Sort(names)
		return nil, fmt.Errorf("%d instances have this order's label, among them %q", len(found), names)
	case len(found) == 1:
		return found[0], nil
	}
	// Someone may have taken the label off.
	instance, err := h.metadata.Get(ctx, defaultInstanceName(o), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return instance, err
}

func (h *hub) remove(ctx context.Context, o *order, found *metav1.PartialObjectMetadata) (gone bool, err error) {
	switch {
	case found == nil:
		err = h.pruneUserData(ctx, o, "")
		return err == nil, err
	case found.DeletionTimestamp == nil:
		err = h.metadata.Delete(ctx, found.Name, *metav1.NewPreconditionDeleteOptions(string(found.UID)))
	}
	return false, err
}

// whyNotGone returns the cause if a deleted instance's deprovisioning has failed. found may be nil.
func (h *hub) whyNotGone(ctx context.Context, found *metav1.PartialObjectMetadata) error {
	if found == nil || found.DeletionTimestamp == nil {
		return nil
	}
	live, err := h.client.Get(ctx, found.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	if err != nil {
		return err
	}
	return baremetal.Failure(live)
}

func defaultInstanceName(o *order) string { return "bmi-" + o.id() }
