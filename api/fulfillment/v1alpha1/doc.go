// Package v1alpha1 holds Order, a tenant's request for a bare metal host. The controller in
// pkg/controllers/fulfilment fulfils it. Only a cluster that takes orders needs the CRD.
//
// +kubebuilder:object:generate=true
// +ironpool:owns=Order
// +ironpool:optional=Order
// +groupName=fulfillment.ironpool.dev
package v1alpha1
