// Package v1 holds OSImageStream, the OS images that a cluster offers.
// OpenShift's machine config operator owns the CRD.
//
// +kubebuilder:object:generate=true
// +groupName=machineconfiguration.openshift.io
package v1
