package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Condition types of a class.
const (
	// ConditionReady is copied from the EC2NodeClass, and so is its observedGeneration.
	ConditionReady = "Ready"
	// ConditionVersionResolved says whether a release was found for the spec. Its observedGeneration is the class's own.
	ConditionVersionResolved = "VersionResolved"
)

// OpenshiftEC2NodeClassStatus is what the spec resolved to.
//
// +kubebuilder:validation:MinProperties=1
type OpenshiftEC2NodeClassStatus struct {
	// conditions are HyperShift's own, and those of the EC2NodeClass.
	// +optional
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// subnets are those that the terms match.
	// +optional
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	Subnets []Subnet `json:"subnets,omitempty"`

	// securityGroups are those that the terms match.
	// +optional
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	SecurityGroups []SecurityGroup `json:"securityGroups,omitempty"`

	// capacityReservations are those that the terms match.
	// +optional
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	// +listType=atomic
	CapacityReservations []CapacityReservation `json:"capacityReservations,omitempty"`

	// releaseImage is the release that new machines run.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	ReleaseImage string `json:"releaseImage,omitempty"`

	// version is that release's version.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	Version string `json:"version,omitempty"`
}

// Subnet is one that machines may be launched in.
type Subnet struct {
	// id is its ID.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	ID string `json:"id"`

	// zone is its availability zone.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Zone string `json:"zone"`

	// zoneID is that zone's ID, which is the same in every account.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	ZoneID string `json:"zoneID,omitempty"`
}

// SecurityGroup is one that machines get.
type SecurityGroup struct {
	// id is its ID.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	ID string `json:"id"`

	// name is its name.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name,omitempty"`
}

// CapacityReservation is one that machines may be launched into.
type CapacityReservation struct {
	// id is its ID.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	ID string `json:"id"`

	// availabilityZone is where it is.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	AvailabilityZone string `json:"availabilityZone"`

	// instanceType is the kind of machine that it holds.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	InstanceType string `json:"instanceType"`

	// instanceMatchCriteria is Open or Targeted.
	// +required
	InstanceMatchCriteria InstanceMatchCriteria `json:"instanceMatchCriteria"`

	// ownerID is the AWS account that has it.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=12
	OwnerID string `json:"ownerID"`

	// endTime is when it runs out, if it does.
	// +optional
	EndTime *metav1.Time `json:"endTime,omitempty"`

	// reservationType is Default or CapacityBlock.
	// +optional
	ReservationType ReservationType `json:"reservationType,omitempty"`

	// state is Active, or Expiring once it takes no new machine.
	// +optional
	State ReservationState `json:"state,omitempty"`
}

// ReservationType says how a reservation was bought.
//
// +kubebuilder:validation:Enum=Default;CapacityBlock
type ReservationType string

// The values of ReservationType.
const (
	ReservationTypeDefault       ReservationType = "Default"
	ReservationTypeCapacityBlock ReservationType = "CapacityBlock"
)

// ReservationState says whether a reservation takes new machines.
//
// +kubebuilder:validation:Enum=Active;Expiring
type ReservationState string

// The values of ReservationState.
const (
	ReservationStateActive   ReservationState = "Active"
	ReservationStateExpiring ReservationState = "Expiring"
)
