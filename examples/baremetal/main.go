// Command baremetal is a controller that fulfils orders for hosts. Orders, the catalog and the hubs'
// records are in one namespace of a front cluster; each order becomes a BareMetalInstance on one hub.
//
// Read front.go and fulfil.go first. deploy.yaml, hub.yaml and sample.yaml set it up.
package main

import (
	"flag"

	"github.com/ironpool-dev/ironpool/internal/controller"
)

// name is the controller's field manager, Lease and Event source.
const name = "ironpool-baremetal"

func main() {
	controller.Main(name, func(*flag.FlagSet) {}, options{}.run)
}
