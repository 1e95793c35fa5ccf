package fulfilment

import (
	"cmp"

	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/fleet/controller"
)

var gaugeOrders = controller.NewGauge("ironpool_orders", "How many orders are in a state.", "state")

func (r *reconciler) reportGauges(scrape controller.Scrape) {
	// The states to alert on are there also at 0.
	counts := map[fulfillmentv1alpha1.OrderState]int{fulfillmentv1alpha1.StateInvalid: 0, fulfillmentv1alpha1.StatePending: 0, fulfillmentv1alpha1.StateBlocked: 0, fulfillmentv1alpha1.StateFailed: 0}
	for _, cached := range r.informer.GetStore().List() {
		counts[cmp.Or(cached.(*fulfillmentv1alpha1.Order).Status.State, fulfillmentv1alpha1.StatePending)]++
	}
	for state, count := range counts {
		scrape.Set(gaugeOrders, string(state), count)
	}
}
