package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
)

// +genclient

// Order asks for one host from the catalog. It becomes a BareMetalInstance on one of the hubs.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.state`
// +kubebuilder:printcolumn:name="Hub",type=string,JSONPath=`.status.placement.hub`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.message`
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.status) || !has(oldSelf.status.placement) || (has(self.spec.catalogItem) && self.spec.catalogItem == oldSelf.spec.catalogItem)",message="spec.catalogItem cannot be changed once the order is placed"
type Order struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the host that the tenant wants.
	// +required
	Spec OrderSpec `json:"spec,omitempty,omitzero"`

	// status is what the controller last saw. Its default makes other tools take a new order for in progress.
	// +optional
	// +kubebuilder:default={observedGeneration: 0}
	Status OrderStatus `json:"status,omitempty,omitzero"`
}

// OrderList is a list of orders.
//
// +kubebuilder:object:root=true
type OrderList struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard list metadata.
	metav1.ListMeta `json:"metadata,omitempty"`
	// items are the orders.
	Items []Order `json:"items"`
}

// OrderSpec is the host that a tenant wants.
type OrderSpec struct {
	// tenant is who the host is for. An order with none is Invalid. Once the order has a host, a change is held for good.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Tenant string `json:"tenant,omitempty"`

	// catalogItem is a key of the ConfigMap catalog. It cannot be changed once the order is placed.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	CatalogItem string `json:"catalogItem,omitempty"`

	// runStrategy says whether the host is on (Always) or off (Halted).
	// +required
	RunStrategy osacv1alpha1.RunStrategy `json:"runStrategy"`

	// sshPublicKey is one line of an authorized_keys file.
	// +optional
	SSHPublicKey string `json:"sshPublicKey,omitempty"`

	// userDataSecret names a Secret in this namespace with the key userdata.
	// +optional
	UserDataSecret string `json:"userDataSecret,omitempty"`

	// templateParameters is an object with the inputs of the catalog item's template.
	// +optional
	TemplateParameters *runtime.RawExtension `json:"templateParameters,omitempty"`

	// restartTrigger restarts the host whenever it is raised.
	// +optional
	RestartTrigger int64 `json:"restartTrigger,omitempty"`

	// provisionTrigger, when it is raised, lets a held edit of the SSH key, parameters or user data
	// provision the host again, which wipes it.
	// +optional
	ProvisionTrigger int64 `json:"provisionTrigger,omitempty"`
}

// OrderStatus says where an order's host is, and how far.
type OrderStatus struct {
	// state is Invalid, Pending, Placed or Blocked, or else the state of the order's instance.
	// +optional
	State OrderState `json:"state,omitempty"`

	// message says why the order is Invalid, Pending, Blocked or Failed, or that an edit is held.
	// +optional
	Message string `json:"message,omitempty"`

	// observedGeneration is the metadata.generation that the state describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions are Ready and Held.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=8
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// placement says where and as what the order is fulfilled. It cannot be changed.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cannot be changed"
	Placement Placement `json:"placement,omitempty,omitzero"`

	// binding ties the order to its host. An annotation has a copy, for backups.
	// +optional
	Binding Binding `json:"binding,omitempty,omitzero"`

	// userDataDigest identifies the user data that the host was provisioned with.
	// +optional
	UserDataDigest string `json:"userDataDigest,omitempty"`
}

// Placement is the hub that an order was given to, and its catalog item as that was then.
type Placement struct {
	// hub is the name of the hub's record.
	// +optional
	Hub string `json:"hub,omitempty"`
	// namespace is the instance's, on the hub.
	// +optional
	Namespace string `json:"namespace,omitempty"`
	// templateID names the template that provisions the host.
	// +optional
	TemplateID string `json:"templateID,omitempty"`
	// hostType is the kind of machine.
	// +optional
	HostType string `json:"hostType,omitempty"`
	// selector narrows down the hosts that may be allocated.
	// +optional
	Selector *osacv1alpha1.Selector `json:"selector,omitempty"`
	// backend is what manages the hub's hosts: metal3, bcm or openstack. Unset is metal3.
	// +optional
	Backend Backend `json:"backend,omitempty"`
}

// Binding ties an order to its host, for longer than the order's UID lasts.
type Binding struct {
	// order is a digest of the order's namespace and name. Unlike the name itself, it stays behind
	// when someone renames a copy by search and replace.
	// +optional
	Order string `json:"order,omitempty"`
	// id names and labels the instance. It is the UID that the order had when it was placed.
	// +optional
	ID string `json:"id,omitempty"`
	// cluster is the UID of the hub's namespace.
	// +optional
	Cluster string `json:"cluster,omitempty"`
	// provisionTrigger is the highest spec.provisionTrigger that has been used up.
	// +optional
	ProvisionTrigger int64 `json:"provisionTrigger,omitempty"`
	// restartTrigger is the highest spec.restartTrigger that has been used up.
	// +optional
	RestartTrigger int64 `json:"restartTrigger,omitempty"`
}

// The conditions of an order.
const (
	// ConditionReady is True while the host is as the order asks, on or off. Else its reason is the state, or that of ConditionHeld.
	ConditionReady = "Ready"
	// ConditionHeld is True while an edit of the order is kept from its host.
	ConditionHeld = "Held"
)

// The reasons of ConditionHeld.
const (
	// ReasonEditHeld says that the edit waits for spec.provisionTrigger.
	ReasonEditHeld = "EditHeld"
	// ReasonTenantChanged says that the host has another tenant's data. No trigger lets that through.
	ReasonTenantChanged = "TenantChanged"
	// ReasonNothingHeld goes with the status False.
	ReasonNothingHeld = "NothingHeld"
)

// OrderState says how far an order is.
type OrderState string

// The states of an order itself.
const (
	StateInvalid OrderState = "Invalid"
	StatePending OrderState = "Pending"
	StatePlaced  OrderState = "Placed"
	StateBlocked OrderState = "Blocked"
)

// The states that an order has from its instance.
const (
	StateProvisioning OrderState = "Provisioning"
	StateStarting     OrderState = "Starting"
	StateRunning      OrderState = "Running"
	StateStopping     OrderState = "Stopping"
	StateStopped      OrderState = "Stopped"
	StateFailed       OrderState = "Failed"
	StateDeleting     OrderState = "Deleting"
)

// Backend is what manages a hub's hosts. Each reads the SSH key and the user data from other keys.
type Backend string

// The backends.
const (
	BackendMetal3    Backend = "metal3"
	BackendBCM       Backend = "bcm"
	BackendOpenStack Backend = "openstack"
)
