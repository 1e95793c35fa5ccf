package v1beta1

// Condition types of a pool.
const (
	// ConditionReady is True when Karpenter has judged the current spec and can launch nodes from it.
	// It does not say that any node exists.
	ConditionReady = "Ready"
	// ConditionValidMachineConfig is False while the pool's stream or config cannot be used.
	ConditionValidMachineConfig = "ValidMachineConfig"
	// ConditionValidationSucceeded is Karpenter's verdict on the spec.
	ConditionValidationSucceeded = "ValidationSucceeded"
	// ConditionNodeClassReady is Karpenter's verdict on the node class.
	ConditionNodeClassReady = "NodeClassReady"
	// ConditionNodeRegistrationHealthy is Karpenter's report on whether new nodes join the cluster.
	ConditionNodeRegistrationHealthy = "NodeRegistrationHealthy"
)

// Reasons that the controller gives. Conditions mirrored from Karpenter keep Karpenter's reasons.
const (
	// ReasonAsExpected goes with ValidMachineConfig=True.
	ReasonAsExpected = "AsExpected"
	// ReasonValidationFailed says that the stream or config cannot be used.
	ReasonValidationFailed = "ValidationFailed"
	// ReasonNameConflict says that a NodePool of this name belongs to someone else.
	ReasonNameConflict = "NameConflict"
	// ReasonNodePoolRefused says that the API server refused the rendered NodePool.
	ReasonNodePoolRefused = "NodePoolRefused"
	// ReasonAwaitingKarpenter says that Karpenter has not judged the current spec yet.
	ReasonAwaitingKarpenter = "AwaitingKarpenter"
	// ReasonAwaitingRelease says that the cluster's release is not known yet.
	ReasonAwaitingRelease = "AwaitingRelease"
	// ReasonDeleting says that the pool waits for its NodePool and nodes to go.
	ReasonDeleting = "Deleting"
)

// Metadata of a pool.
const (
	// Finalizer holds a deleted pool until its NodePool and NodeClaims are gone.
	Finalizer = "hypershift.openshift.io/nodepool-finalizer"
	// AnnotationAdopt, set to "true", lets a pool take over an existing NodePool of its name.
	// Rendering adds labels, so Karpenter then replaces that NodePool's nodes.
	AnnotationAdopt = "karpenter.hypershift.openshift.io/adopt"
)

// Metadata that rendering puts on the template, and so on every node.
const (
	// LabelGlobalPullSecret is always "true". It lets the cluster's pull secret be synced to the node.
	LabelGlobalPullSecret = "hypershift.openshift.io/nodepool-globalps-enabled"
	// LabelOSStream holds the resolved stream.
	LabelOSStream = "karpenter.hypershift.openshift.io/os-stream"
	// AnnotationConfigHash holds the config hash. A new one makes Karpenter replace the nodes.
	AnnotationConfigHash = "karpenter.hypershift.openshift.io/config-hash"
)

// Labels and keys of the Secret token-<pool>-<hash>.
const (
	// LabelAMI holds the boot image for amd64.
	LabelAMI = "hypershift.openshift.io/ami"
	// LabelAMIARM64 holds the boot image for arm64.
	LabelAMIARM64 = "hypershift.openshift.io/ami-arm64"
	// TokenKeyOSStream is the data key that holds the stream.
	TokenKeyOSStream = "os-stream"
)

// The OS image streams.
const (
	StreamRHEL9  = "rhel-9"
	StreamRHEL10 = "rhel-10"
)

// KindOpenshiftEC2NodeClass is a node class in this API group. It is rendered as Karpenter's EC2NodeClass of the same name.
const KindOpenshiftEC2NodeClass = "OpenshiftEC2NodeClass"
