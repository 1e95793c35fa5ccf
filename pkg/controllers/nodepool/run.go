// Package nodepool is the controller that renders each OpenshiftNodePool into the Karpenter NodePool
// of the same name. It needs the rights that examples/nodepool/deploy.yaml gives.
package nodepool

import (
	"context"

	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/internal/fleet/controller"
	"github.com/ironpool-dev/ironpool/internal/sdk/marks"
	"github.com/ironpool-dev/ironpool/pkg/osstream"
)

// name is the controller's field manager, Lease and Event source.
const name = marks.Controller

// Options tune the controller. The zero value works.
type Options struct {
	// Namespace holds the ConfigMaps that pools name, and the token Secrets. The default is "default".
	Namespace string
	// Release is the cluster's version, such as 5.0.1. By default it is ClusterVersion's.
	Release string
	// Region is the AWS region whose boot images go into derived classes and token Secrets.
	Region string
	// NoAdmissionPolicy removes the policies that refuse direct changes of rendered NodePools.
	NoAdmissionPolicy bool
	// HealthAddress is where to serve /healthz, /readyz and /metrics, such as ":8081". By default nothing is served.
	HealthAddress string
}

// Run runs the controller until ctx ends, and returns nil once its work has stopped. It installs the
// CRD of OpenshiftNodePool and waits for Karpenter's. If several run on a cluster, one works and the
// others stand by. It logs to the logger of ctx, or else to klog.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	if options.Release != "" {
		if _, err := osstream.Resolve(osstream.Request{Release: options.Release}); err != nil {
			return err
		}
	}
	settings := controller.Settings{Name: name, Namespace: options.Namespace, HealthAddress: options.HealthAddress, OnePerCluster: true}
	return controller.Run(ctx, config, settings, options.run)
}
