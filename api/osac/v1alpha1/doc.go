// Package v1alpha1 holds BareMetalInstance, one physical host on a hub cluster.
// OSAC's operator owns the CRD. Write instances through pkg/baremetal.
//
// +kubebuilder:object:generate=true
// +groupName=osac.openshift.io
package v1alpha1
