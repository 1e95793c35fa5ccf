package v1

// SubnetSelectorTerm chooses subnets, by tags or by ID.
//
// +kubebuilder:validation:MinProperties=1
type SubnetSelectorTerm struct {
	// tags must all be on the resource. The value "*" matches any.
	// +optional
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:MaxProperties=20
	// +kubebuilder:validation:XValidation:rule=`self.all(k, k != '' && self[k] != '')`,message="a tag needs a key and a value"
	Tags map[string]string `json:"tags,omitempty"`

	// id is one ID, which starts with subnet-.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule=`self.matches('^subnet-[0-9a-z]+$')`,message="write subnet- and then lower-case letters and digits"
	ID string `json:"id,omitempty"`
}

// SecurityGroupSelectorTerm chooses security groups, by tags, ID or name.
//
// +kubebuilder:validation:MinProperties=1
type SecurityGroupSelectorTerm struct {
	// tags must all be on the resource. The value "*" matches any.
	// +optional
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:MaxProperties=20
	// +kubebuilder:validation:XValidation:rule=`self.all(k, k != '' && self[k] != '')`,message="a tag needs a key and a value"
	Tags map[string]string `json:"tags,omitempty"`

	// id is one ID, which starts with sg-.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule=`self.matches('^sg-[0-9a-z]+$')`,message="write sg- and then lower-case letters and digits"
	ID string `json:"id,omitempty"`

	// name is the group's name, not its Name tag.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name,omitempty"`
}

// CapacityReservationSelectorTerm chooses capacity reservations, by ID or by the other fields.
//
// +kubebuilder:validation:MinProperties=1
type CapacityReservationSelectorTerm struct {
	// tags must all be on the resource. The value "*" matches any.
	// +optional
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:MaxProperties=20
	// +kubebuilder:validation:XValidation:rule=`self.all(k, k != '' && self[k] != '')`,message="a tag needs a key and a value"
	Tags map[string]string `json:"tags,omitempty"`

	// id is one ID, which starts with cr-.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:XValidation:rule=`self.matches('^cr-[0-9a-z]+$')`,message="write cr- and then lower-case letters and digits"
	ID string `json:"id,omitempty"`

	// ownerID is the AWS account that has the reservation.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=12
	// +kubebuilder:validation:XValidation:rule=`self.matches('^[0-9]{12}$')`,message="write the 12 digits of an AWS account"
	OwnerID string `json:"ownerID,omitempty"`

	// instanceMatchCriteria is Open or Targeted.
	// +optional
	InstanceMatchCriteria InstanceMatchCriteria `json:"instanceMatchCriteria,omitempty"`
}

// InstanceMatchCriteria says whether a reservation takes any machine that fits, or only one that names it.
//
// +kubebuilder:validation:Enum=Open;Targeted
type InstanceMatchCriteria string

// The values of InstanceMatchCriteria.
const (
	InstanceMatchCriteriaOpen     InstanceMatchCriteria = "Open"
	InstanceMatchCriteriaTargeted InstanceMatchCriteria = "Targeted"
)
