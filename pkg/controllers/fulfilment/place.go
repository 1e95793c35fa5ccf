package fulfilment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/fleet/controller"
	"github.com/ironpool-dev/ironpool/internal/fleet/orders"
)

// place gives an order to the hub with the fewest, among those that can take it.
func (r *reconciler) place(ctx context.Context, o *order) error {
	catalog, err := controller.Cached[*corev1.ConfigMap](r.catalog, r.Namespace, catalogName)
	if err != nil {
		return err
	}
	userData, err := r.userDataOf(o)
	if err != nil {
		return err
	}
	var item catalogItem
	if item, err = lookUp(catalog, o.Spec.CatalogItem); err == nil {
		_, err = orders.Validate(o.Spec, item.Backend, userData)
	}
	if err != nil {
		delete(r.waiting, o.Name)
		return r.report(ctx, o, fulfillmentv1alpha1.StateInvalid, err) // a change of an input wakes it
	}

	if mayGoOn, err := r.checkNoEarlierHost(ctx, o, item); !mayGoOn {
		return err
	}

	var best *hub
	var fewest int
	var reasons []string
	for _, hubName := range slices.Sorted(maps.Keys(r.hubs)) {
		h := r.hubs[hubName]
		if !isHub(h.record) || isDecommissioned(h.record) || h.record.DeletionTimestamp != nil {
			continue
		}
		placed, err := r.informer.GetIndexer().IndexKeys(byHub, hubName)
		if err != nil {
			return err
		}
		if err := r.canTake(h, item); err != nil {
			reasons = append(reasons, err.Error())
		} else if best == nil || len(placed) < fewest {
			best, fewest = h, len(placed)
		}
	}
	if best == nil {
		delete(r.waiting, o.Name)
		why := cmp.Or(strings.Join(reasons, "; "), "there is no Secret with the label "+labelHub)
		return r.report(ctx, o, fulfillmentv1alpha1.StatePending, errors.New("no hub can take this order: "+why))
	}

	// A placement is for ever, so the hub must have answered since this order began to wait. Its answer wakes the order.
	if _, waits := r.waiting[o.Name]; !waits {
		r.waiting[o.Name] = time.Now()
	}
	seen := best.probe.last()
	if seen.asked.Before(r.waiting[o.Name]) {
		best.probe.poke()
		return nil
	}
	if r.canTake(best, item) != nil {
		return nil //nolint:nilerr // the answer has come in since the choice, and the next pass chooses again
	}
	if err := r.holdRecord(ctx, best.record, true); err != nil {
		return errors.Join(err, r.reportIfForbidden(ctx, o, err))
	}
	delete(r.waiting, o.Name)
	o.bound.Cluster, o.bound.Placement = seen.cluster, item.placedOn(best)
	// The hub is written to only once this is in the cache, or a crash would leak a host.
	return r.setStatus(ctx, o, orders.Outcome{State: fulfillmentv1alpha1.StatePlaced}.Status(o.Order))
}

// reportIfForbidden names the right that a role from an earlier release lacks.
func (r *reconciler) reportIfForbidden(ctx context.Context, o *order, err error) error {
	if !apierrors.IsForbidden(err) {
		return nil
	}
	return r.report(ctx, o, fulfillmentv1alpha1.StatePending, fmt.Errorf("%w; apply this version's deploy.yaml", err))
}

// canTake says why a hub can take no order of this item. One that has not been heard from yet may.
func (r *reconciler) canTake(h *hub, item catalogItem) error {
	if h.refused != nil {
		return h.refused
	}
	seen := h.probe.last()
	if seen.asked.IsZero() {
		return nil
	}
	if err := cmp.Or(seen.fault, seen.schemaFault, seen.schema.accepts(item)); err != nil {
		return fmt.Errorf("hub %q: %w", h.name, err)
	}
	pins := r.informer.GetIndexer().ListIndexFuncValues(byPin)
	if slices.ContainsFunc(pins, func(p string) bool {
		cluster, onThisHub := strings.CutPrefix(p, pin(h.name, ""))
		return onThisHub && cluster != seen.cluster
	}) {
		return fmt.Errorf("hub %q: its record is not known to lead to the cluster that its orders are on", h.name)
	}
	return nil
}

func pin(hubName, cluster string) string { return hubName + "/" + cluster }
