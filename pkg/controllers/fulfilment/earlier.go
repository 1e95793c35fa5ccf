package fulfilment

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/fleet/controller"
)

// checkNoEarlierHost blocks a new order if a hub has an instance that was made for an order of its name. The order has then
// come from git before its backup was restored, and a second host would hide the first. An order that is deleted takes its
// instance along, so one that is made again finds none. A hub that has not answered since the controller started is passed over.
func (r *reconciler) checkNoEarlierHost(ctx context.Context, o *order, item catalogItem) (mayGoOn bool, err error) {
	for _, hubName := range slices.Sorted(maps.Keys(r.hubs)) {
		h := r.hubs[hubName]
		if h.refused != nil || isDecommissioned(h.record) {
			continue
		}
		seen := h.probe.last()
		if !h.instances.HasSynced() && seen.fault == nil {
			r.queue.AddAfter(o.Name, 100*time.Millisecond)
			return false, nil
		}
		earlier, err := controller.Indexed[*metav1.PartialObjectMetadata](h.instances, byDigest, o.digest())
		earlier = slices.DeleteFunc(earlier, func(instance *metav1.PartialObjectMetadata) bool { return instance.DeletionTimestamp != nil })
		if err != nil {
			return false, err
		}
		if len(earlier) == 0 {
			continue
		}

		first := slices.MinFunc(earlier, func(a, b *metav1.PartialObjectMetadata) int { return strings.Compare(a.Name, b.Name) })
		// The order's own trigger counts as used, so that taking the host over provisions nothing.
		binding, err := json.Marshal(savedBinding{
			Binding:   fulfillmentv1alpha1.Binding{Order: o.digest(), ID: first.Labels[osacv1alpha1.LabelOrderID], ProvisionTrigger: o.Spec.ProvisionTrigger},
			Placement: item.placedOn(h),
		})
		if err != nil {
			return false, err
		}
		delete(r.waiting, o.Name)
		return false, r.report(ctx, o, fulfillmentv1alpha1.StateBlocked, fmt.Errorf(
			"hub %q has the instance %s, which was made for an earlier order of this name. To let it go, delete it there, which wipes its host, "+
				"or remove its annotation %s. To take it over, annotate this order %s='%s'", h.name, first.Name, annotationOrder, annotationBinding, binding))
	}
	return true, nil
}
