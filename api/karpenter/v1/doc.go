// Package v1 holds OpenshiftEC2NodeClass, which says what the machines of a hosted cluster's pools are like.
// HyperShift owns the CRD, and serves this version from OpenShift 4.23.
//
// +kubebuilder:object:generate=true
// +groupName=karpenter.hypershift.openshift.io
package v1
