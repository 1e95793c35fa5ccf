package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// +genclient

// BareMetalInstance asks a hub cluster for one provisioned physical host.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=baremetalinstances,scope=Namespaced,shortName=bmi
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="HostType",type=string,JSONPath=`.spec.hostType`
// +kubebuilder:printcolumn:name="Template",type=string,JSONPath=`.spec.templateID`
// +kubebuilder:printcolumn:name="HostClass",type=string,JSONPath=`.spec.hostClass`
// +kubebuilder:printcolumn:name="ExternalHostID",type=string,JSONPath=`.spec.externalHostID`
type BareMetalInstance struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the host that is wanted, and the one that the hub's operator allocated.
	// +optional
	Spec BareMetalInstanceSpec `json:"spec,omitempty,omitzero"`

	// status is written by the hub's operator.
	// +optional
	Status BareMetalInstanceStatus `json:"status,omitempty,omitzero"`
}

// BareMetalInstanceList is a list of instances.
//
// +kubebuilder:object:root=true
type BareMetalInstanceList struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard list metadata.
	metav1.ListMeta `json:"metadata,omitempty"`

	// items are the instances.
	Items []BareMetalInstance `json:"items"`
}

// BareMetalInstanceSpec describes a host and how to provision it. It has the fields of every
// revision of OSAC's schema, so a hub may lack some.
//
// +kubebuilder:validation:XValidation:rule="has(self.hostType) || (has(self.selector) && has(self.selector.hostSelector) && size(self.selector.hostSelector) > 0)",message="give a hostType or a selector.hostSelector",fieldPath=".hostType",reason=FieldValueRequired
// +kubebuilder:validation:XValidation:rule="(has(self.hostType) && size(self.hostType) > 0) == (has(oldSelf.hostType) && size(oldSelf.hostType) > 0)",message="cannot be added or removed",fieldPath=".hostType"
type BareMetalInstanceSpec struct {
	// hostType is the kind of machine to allocate. It cannot be changed.
	// A hub with host types requires it. A hub with selectors alone has no such field.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cannot be changed"
	HostType string `json:"hostType,omitempty"`

	// externalHostID is the allocated host's ID in the inventory, or empty before allocation.
	// Only the hub's operator may change it: overwriting it loses the host.
	// +required
	ExternalHostID string `json:"externalHostID"`

	// externalHostName is the allocated host's name in the inventory.
	// Only the hub's operator may change it.
	// +optional
	ExternalHostName string `json:"externalHostName,omitempty"`

	// hostClass is the backend that manages the host, such as "openstack".
	// Only the hub's operator may change it.
	// +optional
	HostClass string `json:"hostClass,omitempty"`

	// networkClass is the kind of network that the host is on. Only the oldest hubs have this field.
	// +optional
	NetworkClass string `json:"networkClass,omitempty"`

	// selector narrows down the hosts that may be allocated. It cannot be changed.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cannot be changed"
	Selector *Selector `json:"selector,omitempty"`

	// inventorylabels are put on the host in the inventory until the instance is deleted.
	// They cannot be changed.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cannot be changed"
	InventoryLabels map[string]string `json:"inventorylabels,omitzero"`

	// inventorypersistentlabels are put on the host in the inventory and outlast the instance.
	// They win over inventorylabels, and cannot be changed.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cannot be changed"
	InventoryPersistentLabels map[string]string `json:"inventorypersistentlabels,omitzero"`

	// templateID names the template that provisions the host: letters, digits, dots and
	// underscores, with no hyphen.
	// +required
	// +kubebuilder:validation:Pattern=`^[a-zA-Z_][a-zA-Z0-9._]*$`
	TemplateID string `json:"templateID"`

	// templateParameters is a JSON object, in a string, with the template's inputs.
	// Any change of its bytes provisions the host again.
	// +optional
	TemplateParameters string `json:"templateParameters,omitempty"`

	// runStrategy is the power state to keep: Always (on) or Halted (off).
	// When unset, the operator leaves the power alone.
	// +optional
	RunStrategy RunStrategy `json:"runStrategy,omitempty"`

	// restartTrigger restarts the host whenever its value changes.
	// +optional
	RestartTrigger int64 `json:"restartTrigger,omitempty"`

	// networkAttachments connect the host's interfaces to subnets. At most 8; of several, exactly
	// one is primary. Once there are some, only their security groups can be changed.
	// A hub with selectors alone takes only one, and no change.
	// +optional
	// +listType=map
	// +listMapKey=subnetRef
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:XValidation:rule="size(oldSelf) == 0 || (size(self) == size(oldSelf) && self.all(na, oldSelf.exists(old, old.subnetRef == na.subnetRef)))",message="the set of attached subnets cannot be changed"
	// +kubebuilder:validation:XValidation:rule="self.size() <= 1 || self.filter(x, x.primary == true).size() == 1",message="of several attachments, one must have primary: true and the others primary: false"
	NetworkAttachments NetworkAttachments `json:"networkAttachments,omitzero"`
}

// Selector narrows down the hosts that may be allocated.
type Selector struct {
	// hostSelector holds attributes, such as rack or zone, that the host must have.
	// +optional
	HostSelector map[string]string `json:"hostSelector,omitzero"`
}

// NetworkAttachments are the networks of one host.
type NetworkAttachments []NetworkAttachment

// NetworkAttachment connects one interface of a host to a subnet.
type NetworkAttachment struct {
	// subnetRef is the ID of a subnet that is ready. It cannot be changed.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cannot be changed"
	SubnetRef string `json:"subnetRef"`

	// securityGroupRefs are the IDs of the security groups on this interface.
	// +optional
	SecurityGroupRefs []string `json:"securityGroupRefs,omitzero"`

	// interface names one of the host type's interfaces. A lone attachment may leave the
	// choice to the hub. It cannot be changed.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cannot be changed"
	Interface string `json:"interface,omitempty"`

	// primary gives this attachment the default route; a lone attachment has it anyway.
	// With several attachments it must be sent on each, also when false, but a hub with selectors alone
	// refuses false on a lone one. The Go type sends it accordingly. It cannot be changed.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cannot be changed"
	Primary bool `json:"primary,omitempty"`
}

// RunStrategy is a power state.
//
// +kubebuilder:validation:Enum=Always;Halted
type RunStrategy string

// The power states.
const (
	RunStrategyAlways RunStrategy = "Always"
	RunStrategyHalted RunStrategy = "Halted"
)
