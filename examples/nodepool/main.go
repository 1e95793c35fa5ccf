// Command nodepool is a controller that renders each OpenshiftNodePool into a Karpenter NodePool.
//
// Read sync.go first. controller.go wires it up, and deploy.yaml runs it.
package main

import (
	"flag"

	"github.com/ironpool-dev/ironpool/internal/controller"
	"github.com/ironpool-dev/ironpool/pkg/osstream"
)

// name is the controller's field manager, Lease and Event source.
const name = "ironpool-nodepool"

type options struct {
	admissionPolicy bool
	release         string
	region          string
}

func main() {
	var o options
	controller.Main(name, func(flags *flag.FlagSet) {
		flags.BoolVar(&o.admissionPolicy, "admission-policy", true, "refuse direct changes of rendered NodePools; false removes the policies")
		flags.StringVar(&o.region, "region", "", "AWS region whose boot images, from the ConfigMap "+bootImagesName+", label the token Secrets")
		flags.Func("release", "the cluster's release, such as 5.0.1; by default ClusterVersion's", func(release string) error {
			o.release = release
			_, err := osstream.Resolve(osstream.Request{Release: release})
			return err
		})
	}, o.run)
}
