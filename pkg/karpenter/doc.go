// Package karpenter is the bridge between OpenshiftNodePool and Karpenter: rendering and import,
// status, the admission policy, and the typed clients that Karpenter does not ship.
//
// It links Karpenter and controller-runtime, which defines a -kubeconfig flag on flag.CommandLine.
// A program that imports it and wants that flag for itself needs a flag.FlagSet of its own.
package karpenter
