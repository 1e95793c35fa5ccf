package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// BareMetalInstanceStatus is the hub operator's report. It does not say which generation it describes.
type BareMetalInstanceStatus struct {
	// phase is Allocating (looking for a host), Progressing (provisioning it), Ready,
	// Failed (the operator will retry) or Deleting.
	// +optional
	Phase Phase `json:"phase,omitempty"`

	// conditions report on allocation, provisioning and power.
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// desiredConfigVersion is the operator's hash of the spec.
	// +optional
	DesiredConfigVersion string `json:"desiredConfigVersion,omitempty"`

	// provisioningJobs are the latest jobs, oldest first.
	// +optional
	ProvisioningJobs []Job `json:"provisioningJobs,omitempty"`

	// jobs stands for provisioningJobs on the oldest hubs.
	// +optional
	Jobs []Job `json:"jobs,omitempty"`

	// networkingJobs are the latest jobs that attach the host to its network, on a hub with selectors alone.
	// +optional
	NetworkingJobs []Job `json:"networkingJobs,omitempty"`

	// ipDiscoveryJobs are the latest jobs that look for the host's address, on a hub with selectors alone.
	// +optional
	IPDiscoveryJobs []Job `json:"ipDiscoveryJobs,omitempty"`

	// runStrategy is the power state last seen: Always (on) or Halted (off).
	// +optional
	RunStrategy RunStrategy `json:"runStrategy,omitempty"`

	// restartTrigger is the spec.restartTrigger that the operator last acted on.
	// +optional
	RestartTrigger int64 `json:"restartTrigger,omitempty"`

	// networkAttachmentStatuses report the address of each attachment.
	// +optional
	NetworkAttachmentStatuses []NetworkAttachmentStatus `json:"networkAttachmentStatuses,omitempty"`

	// hardware is what the inventory knows of the allocated host.
	// +optional
	Hardware *Hardware `json:"hardware,omitempty"`
}

// Phase sums up where an instance is in its life.
//
// +kubebuilder:validation:Enum=Allocating;Progressing;Ready;Failed;Deleting
type Phase string

// The phases. PhaseFailed is retried, so it is not final.
const (
	PhaseAllocating  Phase = "Allocating"
	PhaseProgressing Phase = "Progressing"
	PhaseReady       Phase = "Ready"
	PhaseFailed      Phase = "Failed"
	PhaseDeleting    Phase = "Deleting"
)

// Job is one run of a template.
type Job struct {
	// jobID is the job's ID in the automation platform.
	// +required
	JobID string `json:"jobID"`

	// type is provision or deprovision.
	// +required
	Type JobType `json:"type"`

	// timestamp is when the job was started.
	// +required
	Timestamp metav1.Time `json:"timestamp"`

	// state is Pending, Waiting or Running while the job lasts; then Succeeded, Failed or
	// Canceled; or Unknown.
	// +required
	State JobState `json:"state"`

	// message explains the state.
	// +optional
	Message string `json:"message,omitempty"`

	// blockDeletionOnFailure keeps the instance from being deleted if this job fails.
	// +optional
	BlockDeletionOnFailure bool `json:"blockDeletionOnFailure,omitempty"`

	// configVersion is the desiredConfigVersion that the job ran for.
	// +optional
	ConfigVersion string `json:"configVersion,omitempty"`

	// target is the manager that got the job, where there are several.
	// +optional
	Target string `json:"target,omitempty"`
}

// JobType says what a job does.
//
// +kubebuilder:validation:Enum=provision;deprovision
type JobType string

// The job types.
const (
	JobTypeProvision   JobType = "provision"
	JobTypeDeprovision JobType = "deprovision"
)

// JobState says how far a job is.
//
// +kubebuilder:validation:Enum=Pending;Waiting;Running;Succeeded;Failed;Canceled;Unknown
type JobState string

// The job states.
const (
	JobStatePending   JobState = "Pending"
	JobStateWaiting   JobState = "Waiting"
	JobStateRunning   JobState = "Running"
	JobStateSucceeded JobState = "Succeeded"
	JobStateFailed    JobState = "Failed"
	JobStateCanceled  JobState = "Canceled"
	JobStateUnknown   JobState = "Unknown"
)

// NetworkAttachmentStatus reports on one attachment.
type NetworkAttachmentStatus struct {
	// interface is the host's interface.
	// +optional
	Interface string `json:"interface,omitempty"`

	// subnetRef is the subnet's ID.
	// +optional
	SubnetRef string `json:"subnetRef,omitempty"`

	// ipAddress is the address that DHCP leased.
	// +optional
	IPAddress string `json:"ipAddress,omitempty"`

	// primary says that this attachment has the default route.
	// +optional
	Primary bool `json:"primary,omitempty"`
}

// Hardware is what the inventory knows of a host.
type Hardware struct {
	// nics are the host's network interfaces.
	// +optional
	NICs []NIC `json:"nics,omitempty"`
}

// NIC is a physical network interface.
type NIC struct {
	// mac is its hardware address, in lower case with colons.
	// +required
	// +kubebuilder:validation:Pattern=`^[0-9a-f]{2}(:[0-9a-f]{2}){5}$`
	MAC string `json:"mac"`
}
