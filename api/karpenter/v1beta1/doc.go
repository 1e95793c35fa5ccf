// With the types of Karpenter v1.14.1, an unset duration is sent as Never, and an edit of one that was read from the server is lost.
// Conversion to unstructured corrupts durations, which breaks field-managed fakes, and an empty list of budgets is dropped.
// They also link controller-runtime, which takes the global flag -kubeconfig.

// Package v1beta1 holds OpenshiftNodePool, a pool of nodes that Karpenter runs.
// It has the JSON of Karpenter's NodePool but none of its Go types.
//
// +kubebuilder:object:generate=true
// +ironpool:owns=OpenshiftNodePool
// +groupName=karpenter.hypershift.openshift.io
package v1beta1
