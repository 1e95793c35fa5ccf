package v1beta1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// NodeClaimTemplate describes the nodes of a pool.
type NodeClaimTemplate struct {
	// metadata is put on every node. Changing it replaces the pool's nodes.
	// +optional
	Metadata TemplateMetadata `json:"metadata,omitempty,omitzero"`

	// spec says which machines may be launched and how long they live.
	// +required
	Spec NodeClaimTemplateSpec `json:"spec,omitempty,omitzero"`
}

// TemplateMetadata holds the labels and annotations of a pool's nodes.
type TemplateMetadata struct {
	// labels are put on every node. At most 98, which leaves room for the two that rendering adds.
	// kubernetes.io/hostname is reserved, and so is the karpenter.sh domain but for capacity-type.
	// +optional
	// +mapType=granular
	// +kubebuilder:validation:MaxProperties=98
	// +kubebuilder:validation:XValidation:rule=`self.all(x, x in ["karpenter.sh/capacity-type", "karpenter.sh/nodepool"] || !x.find("^([^/]+)").endsWith("karpenter.sh"))`,message="labels in the karpenter.sh domain are reserved"
	// +kubebuilder:validation:XValidation:rule=`self.all(x, x != "karpenter.sh/nodepool")`,message="the label karpenter.sh/nodepool is reserved"
	// +kubebuilder:validation:XValidation:rule=`self.all(x, x != "kubernetes.io/hostname")`,message="the label kubernetes.io/hostname is reserved"
	// +ironpool:values:MaxLength=63
	// +ironpool:values:Pattern=`^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$`
	Labels map[string]string `json:"labels,omitempty"`

	// annotations are put on every node.
	// +optional
	// +mapType=granular
	Annotations map[string]string `json:"annotations,omitempty"`
}

// NodeClaimTemplateSpec says which machines a pool may launch and how long they live.
type NodeClaimTemplateSpec struct {
	// taints are put on every node. Changing them replaces the pool's nodes.
	// +optional
	// +listType=atomic
	Taints []Taint `json:"taints,omitempty"`

	// startupTaints are put on a new node for something else, such as a DaemonSet, to remove.
	// Karpenter provisions for pods that do not tolerate them.
	// +optional
	// +listType=atomic
	StartupTaints []Taint `json:"startupTaints,omitempty"`

	// requirements narrow down the machines that may be launched. At most 100. Defaults to none.
	// +optional
	// +listType=atomic
	// +kubebuilder:default={}
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:XValidation:rule="self.all(x, x.operator == 'In' ? x.values.size() != 0 : true)",message="operator In needs at least one value"
	// +kubebuilder:validation:XValidation:rule="self.all(x, (x.operator == 'Gt' || x.operator == 'Lt' || x.operator == 'Gte' || x.operator == 'Lte') ? (x.values.size() == 1 && int(x.values[0]) >= 0) : true)",message="operators Gt, Lt, Gte and Lte need exactly one value, a whole number from 0 up"
	// +kubebuilder:validation:XValidation:rule="self.all(x, (x.operator == 'In' && has(x.minValues)) ? x.values.size() >= x.minValues : true)",message="minValues is more than the number of values"
	Requirements []Requirement `json:"requirements,omitzero"`

	// nodeClassRef names the object that holds the provider's settings for these nodes.
	// +required
	NodeClassRef NodeClassReference `json:"nodeClassRef,omitempty,omitzero"`

	// terminationGracePeriod is how long a node may drain before its pods are deleted by force.
	// When unset, draining may take for ever.
	// +optional
	// +kubebuilder:validation:Pattern=`^([0-9]+(s|m|h))+$`
	TerminationGracePeriod Duration `json:"terminationGracePeriod,omitempty"`

	// expireAfter is how long a node may live before it is replaced, or "Never".
	// Changing it replaces the pool's nodes. Defaults to 720h.
	// +optional
	// +kubebuilder:default="720h"
	// +kubebuilder:validation:Pattern=`^(([0-9]+(s|m|h))+|Never)$`
	ExpireAfter Duration `json:"expireAfter,omitempty"`
}

// Taint keeps pods that do not tolerate it off a node.
type Taint struct {
	// key is the taint's name, in the form of a label key.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:Pattern=`^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*(\/))?([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]$`
	Key string `json:"key"`

	// value is what a toleration with operator Equal must match.
	// +optional
	// +kubebuilder:validation:Pattern=`^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*(\/))?([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]$`
	Value string `json:"value,omitempty"`

	// effect is NoSchedule (no new pods), PreferNoSchedule (new pods only as a last resort)
	// or NoExecute (running pods are evicted too).
	// +required
	// +kubebuilder:validation:Enum=NoSchedule;PreferNoSchedule;NoExecute
	Effect corev1.TaintEffect `json:"effect"`

	// timeAdded is when the taint was added, in RFC 3339 form with capital T and Z.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^[1-8][0-9]{3}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$`
	TimeAdded *metav1.Time `json:"timeAdded,omitempty"`
}

// Requirement is a condition on one label of a node.
type Requirement struct {
	// key is the label. kubernetes.io/hostname is reserved, and so is the karpenter.sh domain
	// but for capacity-type.
	// +required
	// +kubebuilder:validation:MaxLength=316
	// +kubebuilder:validation:Pattern=`^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*(\/))?([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]$`
	// +kubebuilder:validation:XValidation:rule=`self in ["karpenter.sh/capacity-type", "karpenter.sh/nodepool"] || !self.find("^([^/]+)").endsWith("karpenter.sh")`,message="labels in the karpenter.sh domain are reserved"
	// +kubebuilder:validation:XValidation:rule=`self != "karpenter.sh/nodepool"`,message="the label karpenter.sh/nodepool is reserved"
	// +kubebuilder:validation:XValidation:rule=`self != "kubernetes.io/hostname"`,message="the label kubernetes.io/hostname is reserved"
	Key string `json:"key"`

	// operator relates the label to values: In or NotIn a set; Exists or DoesNotExist;
	// or Gt, Lt, Gte or Lte one whole number.
	// +required
	Operator Operator `json:"operator"`

	// values are the operator's operands.
	// +optional
	// +listType=atomic
	Values []string `json:"values,omitempty"`

	// minValues is how many different values of the label a launch must be able to choose from.
	// From 1 to 50.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=50
	MinValues *int32 `json:"minValues,omitempty"`
}

// Operator relates a label to the values of a Requirement.
//
// +kubebuilder:validation:Enum=Gte;Lte;In;NotIn;Exists;DoesNotExist;Gt;Lt
type Operator string

// The operators of a Requirement.
const (
	OperatorIn           Operator = "In"
	OperatorNotIn        Operator = "NotIn"
	OperatorExists       Operator = "Exists"
	OperatorDoesNotExist Operator = "DoesNotExist"
	OperatorGt           Operator = "Gt"
	OperatorLt           Operator = "Lt"
	OperatorGte          Operator = "Gte"
	OperatorLte          Operator = "Lte"
)

// NodeClassReference names a cluster-scoped node class.
//
// +kubebuilder:validation:XValidation:rule="self.group == oldSelf.group",message="the group cannot be changed"
// +kubebuilder:validation:XValidation:rule="self.kind == oldSelf.kind",message="the kind cannot be changed"
type NodeClassReference struct {
	// group is the class's API group, without a version. It cannot be changed.
	// +required
	// +kubebuilder:validation:Pattern=`^[^/]*$`
	// +kubebuilder:validation:XValidation:rule="self != ''",message="must not be empty"
	Group string `json:"group"`

	// kind is the class's kind. It cannot be changed.
	// +required
	// +kubebuilder:validation:XValidation:rule="self != ''",message="must not be empty"
	Kind string `json:"kind"`

	// name is the class's name. Changing it replaces the pool's nodes.
	// +required
	// +kubebuilder:validation:XValidation:rule="self != ''",message="must not be empty"
	Name string `json:"name"`
}
