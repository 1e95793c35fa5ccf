// Package ironpool is where to start with the SDK for the nodes of an OpenShift fleet.
//
// [NewForConfig] returns a typed client for all of its kinds:
//
//	cs, err := ironpool.NewForConfig(config)
//	pools := cs.KarpenterV1beta1().OpenshiftNodePools()
//	pool, err := pools.Get(ctx, "general", metav1.GetOptions{})
//
// The examples on this page update, apply and watch a pool. Each runs as it is, with no cluster.
//
// # Where things are
//
//   - api has the Go types, and api/crds their CRDs.
//   - clientset, informers, listers and applyconfiguration are generated, and work as client-go's do.
//
// # For an operator
//
//   - pkg/operator has a controller-runtime manager, client and cache that are as fast and as safe.
//   - pkg/nodepool and pkg/baremetal say whether a pool or a host is ready, and wait for it.
//   - pkg/karpenter has a client for Karpenter's own kinds.
//
// # For a test
//
//   - pkg/fakecluster is an API server in memory, for anything that takes a rest.Config.
//   - pkg/fakecluster/simulate adds nodes and hosts to it.
//   - pkg/fakecluster/shake runs a controller under crashes, lost replies and stale caches, to find its bugs.
//   - pkg/strictfake is a fake clientset that answers as the server does, and has reactors.
//
// # For a script
//
//   - pkg/manifest reads files, and pkg/ssa applies them.
//   - pkg/plan says first which nodes and hosts that would disrupt.
package ironpool
