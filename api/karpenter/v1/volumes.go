package v1

// BlockDeviceMapping is one volume.
//
// +kubebuilder:validation:MinProperties=1
type BlockDeviceMapping struct {
	// deviceName is its device, such as /dev/xvda.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	DeviceName string `json:"deviceName,omitempty"`

	// ebs describes the volume.
	// +optional
	EBS *BlockDevice `json:"ebs,omitempty"`

	// rootVolume is RootVolume for the one that the kubelet uses, or NotRootVolume.
	// +optional
	RootVolume VolumeRole `json:"rootVolume,omitempty"`
}

// BlockDevice is an EBS volume.
//
// +kubebuilder:validation:MinProperties=1
// +kubebuilder:validation:XValidation:rule=`has(self.snapshotID) || has(self.volumeSizeGiB)`,message="give a volumeSizeGiB or a snapshotID"
type BlockDevice struct {
	// deleteOnTermination is Delete if it goes with its machine, or Retain.
	// +optional
	DeleteOnTermination VolumeFate `json:"deleteOnTermination,omitempty"`

	// encrypted is Encrypted or Unencrypted.
	// +optional
	Encrypted Encryption `json:"encrypted,omitempty"`

	// iops is the operations per second, for the types IO1, IO2 and GP3.
	// +optional
	IOPS *int64 `json:"iops,omitempty"`

	// kmsKeyID is the key that encrypts it.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=2048
	KMSKeyID string `json:"kmsKeyID,omitempty"`

	// snapshotID is the snapshot that it starts from.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	SnapshotID string `json:"snapshotID,omitempty"`

	// throughput is in MiB per second, for the type GP3.
	// +optional
	Throughput *int64 `json:"throughput,omitempty"`

	// volumeSizeGiB is its size, from 1 to 65,536. By default it is the snapshot's.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65536
	VolumeSizeGiB int64 `json:"volumeSizeGiB,omitempty"`

	// volumeType is the kind of disk.
	// +optional
	VolumeType VolumeType `json:"volumeType,omitempty"`
}

// VolumeRole says whether a volume is the kubelet's.
//
// +kubebuilder:validation:Enum=RootVolume;NotRootVolume
type VolumeRole string

// The values of VolumeRole.
const (
	VolumeRoleRootVolume    VolumeRole = "RootVolume"
	VolumeRoleNotRootVolume VolumeRole = "NotRootVolume"
)

// VolumeFate says what becomes of a volume when its machine ends.
//
// +kubebuilder:validation:Enum=Delete;Retain
type VolumeFate string

// The values of VolumeFate.
const (
	VolumeFateDelete VolumeFate = "Delete"
	VolumeFateRetain VolumeFate = "Retain"
)

// Encryption says whether a volume is encrypted.
//
// +kubebuilder:validation:Enum=Encrypted;Unencrypted
type Encryption string

// The values of Encryption.
const (
	EncryptionEncrypted   Encryption = "Encrypted"
	EncryptionUnencrypted Encryption = "Unencrypted"
)

// VolumeType is a kind of EBS disk.
//
// +kubebuilder:validation:Enum=Standard;IO1;IO2;GP2;SC1;ST1;GP3
type VolumeType string

// The values of VolumeType.
const (
	VolumeTypeStandard VolumeType = "Standard"
	VolumeTypeIO1      VolumeType = "IO1"
	VolumeTypeIO2      VolumeType = "IO2"
	VolumeTypeGP2      VolumeType = "GP2"
	VolumeTypeSC1      VolumeType = "SC1"
	VolumeTypeST1      VolumeType = "ST1"
	VolumeTypeGP3      VolumeType = "GP3"
)
