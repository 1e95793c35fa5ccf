package v1beta1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// +genclient
// +genclient:nonNamespaced
// +genclient:method=GetScale,verb=get,subresource=scale,result=k8s.io/api/autoscaling/v1.Scale
// +genclient:method=UpdateScale,verb=update,subresource=scale,input=k8s.io/api/autoscaling/v1.Scale,result=k8s.io/api/autoscaling/v1.Scale

// OpenshiftNodePool is a pool of nodes. A controller renders it into the Karpenter NodePool of the same name.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=openshiftnodepools,scope=Cluster,shortName=onp;onps
// +kubebuilder:subresource:status
// +kubebuilder:subresource:scale:specpath=.spec.replicas,statuspath=.status.nodes
// +kubebuilder:printcolumn:name="NodeClass",type=string,JSONPath=`.spec.template.spec.nodeClassRef.name`
// +kubebuilder:printcolumn:name="Nodes",type=integer,JSONPath=`.status.nodes`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Outdated",type=integer,JSONPath=`.status.outdatedNodes`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Weight",type=integer,priority=1,JSONPath=`.spec.weight`
// +kubebuilder:printcolumn:name="CPU",type=string,priority=1,JSONPath=`.status.resources.cpu`
// +kubebuilder:printcolumn:name="Memory",type=string,priority=1,JSONPath=`.status.resources.memory`
// +kubebuilder:printcolumn:name="Stream",type=string,priority=1,JSONPath=`.status.osImageStream.name`
// +kubebuilder:validation:XValidation:rule="!(has(self.spec.osImageStream) && self.spec.osImageStream.name == 'rhel-9' && has(oldSelf.status) && has(oldSelf.status.osImageStream) && oldSelf.status.osImageStream.name == 'rhel-10') || (has(oldSelf.spec.osImageStream) && oldSelf.spec.osImageStream.name == 'rhel-9')",message="the pool's nodes run rhel-10 and cannot go back to rhel-9",fieldPath=".spec.osImageStream.name"
// +kubebuilder:validation:XValidation:rule="oldSelf.hasValue() || !has(self.metadata.name) || size(self.metadata.name) <= 63",optionalOldSelf=true,message="metadata.name may have at most 63 characters, since it becomes a label of the pool's nodes"
type OpenshiftNodePool struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the pool that the user wants.
	// +required
	Spec OpenshiftNodePoolSpec `json:"spec,omitempty,omitzero"`

	// status is what the controller last saw. Until then it has an observedGeneration of 0,
	// by which Helm, Flux and other tools tell that the pool is in progress.
	// +optional
	// +kubebuilder:default={observedGeneration: 0}
	Status OpenshiftNodePoolStatus `json:"status,omitempty,omitzero"`
}

// OpenshiftNodePoolList is a list of pools.
//
// +kubebuilder:object:root=true
type OpenshiftNodePoolList struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard list metadata.
	metav1.ListMeta `json:"metadata,omitempty"`

	// items are the pools.
	Items []OpenshiftNodePool `json:"items"`
}

// OpenshiftNodePoolSpec is Karpenter's NodePool spec, plus the choice of operating system.
//
// +kubebuilder:validation:XValidation:rule="has(self.replicas) == has(oldSelf.replicas)",message="replicas cannot be added or removed: a pool stays static or dynamic"
// +kubebuilder:validation:XValidation:rule="!has(self.replicas) || (!has(self.limits) || size(self.limits) == 0 || (size(self.limits) == 1 && 'nodes' in self.limits))",message="a pool with replicas may have no limit but limits.nodes"
// +kubebuilder:validation:XValidation:rule="!has(self.replicas) || !has(self.weight)",message="a pool with replicas may not have a weight"
type OpenshiftNodePoolSpec struct {
	// template describes the pool's nodes.
	// +required
	Template NodeClaimTemplate `json:"template,omitempty,omitzero"`

	// disruption says when, and how many at once, Karpenter may remove or replace nodes.
	// +optional
	// +kubebuilder:default={consolidateAfter: "0s"}
	Disruption Disruption `json:"disruption,omitempty,omitzero"`

	// limits caps the pool's total resources, such as cpu, memory and nodes.
	// A static pool may only cap nodes. An exponent must be whole and below 1000,
	// since any other fails or stalls the clients that decode it.
	// +optional
	// +ironpool:values:Pattern=`^[+-]?[0-9.]+([KMGTPE]i|[numkMGTPE]|[eE][+-]?0*[0-9]{1,3})?$`
	Limits corev1.ResourceList `json:"limits,omitempty"`

	// weight ranks this pool when several could run a pod: the highest is tried first.
	// From 1 to 100; a pool with none comes last. Not allowed on a static pool.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=100
	Weight *int32 `json:"weight,omitempty"`

	// replicas makes the pool static: it keeps this many nodes whatever pods there are.
	// It can be changed, but not added to or removed from an existing pool.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Replicas *int64 `json:"replicas,omitempty"`

	// osImageStream asks for an operating system. When unset, a pool stays on the stream
	// that it runs, and a new one gets the cluster's default.
	// Once the status says rhel-10, it cannot be changed to rhel-9.
	// It has no effect where the node class decides what boots, as on a hosted cluster.
	// +optional
	// +ironpool:name:Enum=rhel-9;rhel-10
	OSImageStream OSImageStreamReference `json:"osImageStream,omitempty,omitzero"`

	// config names ConfigMaps in the controller's namespace, whose key "config" holds machine
	// configuration. Changing their content replaces the pool's nodes; their order does not matter.
	// Nothing delivers it to the nodes of an EC2NodeClass or an OpenshiftEC2NodeClass.
	// +optional
	// +listType=atomic
	Config []ConfigMapReference `json:"config,omitempty"`
}

// OSImageStreamReference names an OS image stream.
type OSImageStreamReference struct {
	// name is "rhel-9" or "rhel-10": RHCOS built on that major version of RHEL.
	// A status may also have "centos-10", the stream of OKD.
	// +required
	Name string `json:"name"`
}

// ConfigMapReference names a ConfigMap in the controller's namespace.
type ConfigMapReference struct {
	// name is the ConfigMap's name.
	// +required
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	Name string `json:"name"`
}

// OpenshiftNodePoolStatus is the state of a pool.
type OpenshiftNodePoolStatus struct {
	// resources is the total capacity of the pool's nodes.
	// +optional
	// +ironpool:values:Pattern=`^[+-]?[0-9.]+([KMGTPE]i|[numkMGTPE]|[eE][+-]?0*[0-9]{1,3})?$`
	Resources corev1.ResourceList `json:"resources,omitempty"`

	// nodes is how many nodes the pool has. It is unset until Karpenter has counted them.
	// +optional
	Nodes *int64 `json:"nodes,omitempty"`

	// conditions are Ready, ValidMachineConfig, MachineConfigInEffect, and those of the Karpenter NodePool.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// observedGeneration is the metadata.generation that this status describes.
	// +optional
	// +kubebuilder:validation:Minimum=0
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// osImageStream is the stream that more than half of the pool's recognised nodes run.
	// It keeps its last value while there is no such majority.
	// +optional
	// +ironpool:name:Enum=rhel-9;rhel-10;centos-10
	OSImageStream OSImageStreamReference `json:"osImageStream,omitempty,omitzero"`

	// configHash identifies the release, stream and configuration that the pool asks for, and names
	// its token Secret. The condition MachineConfigInEffect says whether the nodes have them.
	// +optional
	ConfigHash string `json:"configHash,omitempty"`

	// release is the cluster's version when the pool was last rendered. It is unset while none is known.
	// +optional
	Release string `json:"release,omitempty"`

	// outdatedNodes is how many of the pool's nodes Karpenter is to replace because they have drifted.
	// It is unset while the pool has no NodePool.
	// +optional
	// +kubebuilder:validation:Minimum=0
	OutdatedNodes *int64 `json:"outdatedNodes,omitempty"`
}
