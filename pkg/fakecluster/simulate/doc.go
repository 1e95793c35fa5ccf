// Package simulate stands in for the systems around a cluster: machines, their kubelets, the cloud
// and OSAC's operator. Karpenter's controllers are the real ones. Each stand-in follows the other
// project's source, and knows only what the real thing would.
package simulate
