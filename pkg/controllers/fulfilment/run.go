// Package fulfilment is the controller that fulfils orders for bare metal hosts. Orders, the catalog
// and the hubs' records are in one namespace of a front cluster. Each order becomes a BareMetalInstance
// on one hub, which is a cluster where OSAC's operator manages hosts.
//
// The CRD of orders and the rights that it needs are in examples/baremetal.
package fulfilment

import (
	"context"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	"github.com/ironpool-dev/ironpool/internal/fleet/controller"
	"github.com/ironpool-dev/ironpool/internal/fleet/orders"
)

// name is the controller's field manager, Lease and Event source.
const name = orders.Controller

// Options tune the controller. The zero value works.
type Options struct {
	// Namespace holds the orders, the catalog and the hubs' records. The default is "default".
	Namespace string
	// HealthAddress is where to serve /healthz, /readyz and /metrics, such as ":8081". By default nothing is served.
	HealthAddress string
	// WrapHubTransport, if set, wraps every request to a hub, as for metrics or a proxy.
	WrapHubTransport transport.WrapperFunc
}

// Run runs the controller on the front cluster until ctx ends, and returns nil once its work has
// stopped. If several run in a namespace, one works and the others stand by. It logs to the logger
// of ctx, or else to klog.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	settings := controller.Settings{Name: name, Namespace: options.Namespace, HealthAddress: options.HealthAddress}
	return controller.Run(ctx, config, settings, options.run)
}
