// Package builtin serves Kubernetes' own kinds from a memstore, on the API server's generic registry.
//
// The real strategies are in k8s.io/kubernetes, which is not meant to be imported. So every kind gets
// what all have in common, and the kinds that operators make get their defaults, and the checks of package rules.
// Nothing here holds an object or runs a goroutine, so it serves every cluster of a process.
package builtin
