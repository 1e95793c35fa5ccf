// Package v1beta1 holds OpenshiftNodePool, a pool of nodes that Karpenter runs.
// It has the JSON of Karpenter's NodePool but none of its Go types.
//
// +kubebuilder:object:generate=true
// +ironpool:owns=OpenshiftNodePool
// +groupName=karpenter.hypershift.openshift.io
package v1beta1
