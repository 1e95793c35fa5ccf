package fulfilment

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ironpool-dev/ironpool/internal/controller"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
)

var gaugeOrders = controller.NewGauge("ironpool_orders", "How many orders are in a state.", "state")

func (r *reconciler) reportGauges(scrape controller.Scrape) {
	// The states to alert on are there also at 0.
	counts := map[baremetal.State]int{stateInvalid: 0, statePending: 0, stateBlocked: 0, baremetal.StateFailed: 0}
	for _, cached := range r.informer.GetStore().List() {
		if o, err := decodeOrder(cached.(*unstructured.Unstructured)); err == nil { // The indexes have reported any error.
			counts[cmp.Or(o.Status.State, statePending)]++
		}
	}
	for state, count := range counts {
		scrape.Set(gaugeOrders, string(state), count)
	}
}
