package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Labels of an instance that a pool has made.
const (
	// LabelPoolID holds the pool's UID.
	LabelPoolID = "osac.openshift.io/bare-metal-pool-id"
	// LabelHostType holds the type of its host set.
	LabelHostType = "osac.openshift.io/host-type"
)

// +genclient

// BareMetalPool asks for a number of hosts of each type. The hub's operator makes a BareMetalInstance for each.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=bmp;bmpool
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=`.status.phase`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type == 'Ready')].reason`
// +kubebuilder:printcolumn:name="Profile",type=string,JSONPath=`.spec.profile.name`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type BareMetalPool struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the hosts that are asked for.
	// +optional
	Spec BareMetalPoolSpec `json:"spec,omitempty,omitzero"`

	// status is what the operator last saw. It does not follow the hosts' health.
	// +optional
	Status BareMetalPoolStatus `json:"status,omitempty,omitzero"`
}

// BareMetalPoolList is a list of BareMetalPool objects.
//
// +kubebuilder:object:root=true
type BareMetalPoolList struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard list metadata.
	metav1.ListMeta `json:"metadata,omitempty"`

	// items are the objects.
	Items []BareMetalPool `json:"items"`
}

// BareMetalPoolSpec is the hosts that are asked for.
type BareMetalPoolSpec struct {
	// hostSets has one entry for each host type. Scaling down deletes hosts whatever their health.
	// +required
	// +listType=map
	// +listMapKey=hostType
	// +kubebuilder:validation:items:XValidation:rule=`self.replicas > 0`,message="replicas must be over 0: remove the entry instead"
	HostSets []HostSet `json:"hostSets"`

	// profile says how the hosts are set up. It cannot be changed.
	// +optional
	// +kubebuilder:validation:XValidation:rule=`self == oldSelf`,message="cannot be changed"
	Profile *PoolProfile `json:"profile,omitempty"`
}

// HostSet is a number of hosts of one type.
type HostSet struct {
	// hostType is the kind of host.
	// +required
	// +kubebuilder:validation:MinLength=1
	HostType string `json:"hostType"`

	// replicas is how many.
	// +required
	// +kubebuilder:validation:Minimum=0
	Replicas int32 `json:"replicas"`
}

// PoolProfile names one of the hub's profiles.
type PoolProfile struct {
	// name is the profile's.
	// +required
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`

	// templateParameters is a JSON object for the profile's templates.
	// +optional
	TemplateParameters string `json:"templateParameters,omitempty"`
}

// BareMetalPoolStatus is what the operator last saw.
type BareMetalPoolStatus struct {
	// phase is Progressing, Failed, Ready or Deleting.
	// +optional
	Phase PoolPhase `json:"phase,omitempty"`

	// conditions are the operator's.
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// hostSets counts the instances that exist, ready or not.
	// +optional
	HostSets []HostSet `json:"hostSets,omitempty"`

	// desiredConfigVersion is a hash of the spec.
	// +optional
	DesiredConfigVersion string `json:"desiredConfigVersion,omitempty"`

	// provisioningJobs are the latest runs of the profile's template.
	// +optional
	ProvisioningJobs []Job `json:"provisioningJobs,omitempty"`

	// lastUpdated is when the status was written.
	// +optional
	LastUpdated *metav1.Time `json:"lastUpdated,omitempty"`
}

// PoolPhase says how far a pool is.
//
// +kubebuilder:validation:Enum=Progressing;Failed;Ready;Deleting
type PoolPhase string

// The values of PoolPhase.
const (
	PoolPhaseProgressing PoolPhase = "Progressing"
	PoolPhaseFailed      PoolPhase = "Failed"
	PoolPhaseReady       PoolPhase = "Ready"
	PoolPhaseDeleting    PoolPhase = "Deleting"
)
