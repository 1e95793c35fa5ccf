package v1beta1

// Condition types of a pool.
const (
	// ConditionReady is True when Karpenter has judged the current spec and can launch nodes from it.
	// It does not say that any node exists.
	ConditionReady = "Ready"
	// ConditionValidMachineConfig is False while the pool's stream or config cannot be used.
	ConditionValidMachineConfig = "ValidMachineConfig"
	// ConditionMachineConfigInEffect is True when the pool's nodes run what it asks for.
	ConditionMachineConfigInEffect = "MachineConfigInEffect"
	// ConditionValidationSucceeded is Karpenter's verdict on the spec.
	ConditionValidationSucceeded = "ValidationSucceeded"
	// ConditionNodeClassReady is Karpenter's verdict on the node class.
	ConditionNodeClassReady = "NodeClassReady"
	// ConditionNodeRegistrationHealthy is Karpenter's report on whether new nodes join the cluster.
	ConditionNodeRegistrationHealthy = "NodeRegistrationHealthy"
)

// Reasons that the controller gives. Conditions mirrored from Karpenter keep Karpenter's reasons.
const (
	// ReasonAsExpected goes with ValidMachineConfig=True and MachineConfigInEffect=True.
	ReasonAsExpected = "AsExpected"
	// ReasonValidationFailed says that the stream or config cannot be used.
	ReasonValidationFailed = "ValidationFailed"
	// ReasonNameConflict says that a NodePool of this name, or the class to derive, belongs to someone else.
	ReasonNameConflict = "NameConflict"
	// ReasonNodePoolRefused says that the API server refused the rendered NodePool.
	ReasonNodePoolRefused = "NodePoolRefused"
	// ReasonAwaitingKarpenter says that Karpenter has not judged the current spec yet.
	ReasonAwaitingKarpenter = "AwaitingKarpenter"
	// ReasonAwaitingRelease says that the cluster's release is not known yet.
	ReasonAwaitingRelease = "AwaitingRelease"
	// ReasonDeleting says that the pool waits for its NodePool and nodes to go.
	ReasonDeleting = "Deleting"
	// ReasonInvalidSpec says that Karpenter would accept the spec and then not run it, so it was not rendered.
	ReasonInvalidSpec = "InvalidSpec"
	// ReasonNodePoolDeleted says that the NodePool was deleted on a hosted cluster, and is not made
	// again until the pool's spec changes.
	ReasonNodePoolDeleted = "NodePoolDeleted"
	// ReasonNoNodeClaims says that Karpenter has launched nothing for a static pool.
	ReasonNoNodeClaims = "NoNodeClaims"
	// ReasonNodesNotRegistering says that the pool's machines launch, and do not join the cluster.
	ReasonNodesNotRegistering = "NodesNotRegistering"
	// ReasonUnreadable says that the pool, its NodePool or its class cannot be read.
	ReasonUnreadable = "Unreadable"
)

// Reasons why MachineConfigInEffect is not True.
const (
	// ReasonNotRendered says that the current spec has not reached the NodePool. Ready says why.
	ReasonNotRendered = "NotRendered"
	// ReasonClassDecides says that the node class boots another stream than the pool asks for.
	ReasonClassDecides = "ClassDecides"
	// ReasonWrongStream says that new nodes came up on another stream than they were launched for.
	ReasonWrongStream = "WrongStream"
	// ReasonConfigNotDelivered says that nothing delivers spec.config to the nodes of this kind of class.
	ReasonConfigNotDelivered = "ConfigNotDelivered"
	// ReasonRollingOut says that outdated nodes are still to be replaced.
	ReasonRollingOut = "RollingOut"
	// ReasonNoNodes says that no node has booted.
	ReasonNoNodes = "NoNodes"
	// ReasonUnknownOS says that a node reports an OS whose stream cannot be told.
	ReasonUnknownOS = "UnknownOS"
)

// Metadata of a pool.
const (
	// Finalizer holds a deleted pool until its NodePool and NodeClaims are gone.
	Finalizer = "hypershift.openshift.io/nodepool-finalizer"
	// AnnotationAdopt, set to "true", lets a pool take over an existing NodePool of its name.
	// If the two have the same template, no node is replaced.
	AnnotationAdopt = "karpenter.hypershift.openshift.io/adopt"
	// AnnotationClassDecides, set to "true", says that the pool's kind of class reads no label or hash of ours.
	// Its template then gets none, so that an upgrade of the cluster replaces no node.
	AnnotationClassDecides = "karpenter.hypershift.openshift.io/class-decides"
	// AnnotationOnDelete, set to OnDeleteRelease, makes deleting the pool leave its NodePool and nodes.
	// So does any other value but "delete", since a mistyped one must not cost the nodes.
	AnnotationOnDelete = "karpenter.hypershift.openshift.io/on-delete"
	// OnDeleteRelease is the value of AnnotationOnDelete that keeps the nodes.
	OnDeleteRelease = "release"
)

// AnnotationMachineConfigPools makes an EC2NodeClass a base, from which the controller derives a class
// for each stream in use. It names each stream's MachineConfigPool, as in "rhel-9=worker,rhel-10=worker-10".
//
// If it goes missing, the pools wait for it. To send them back to the class itself, set it to "none".
const AnnotationMachineConfigPools = "karpenter.hypershift.openshift.io/machine-config-pools"

// AnnotationBootImages makes a base's pools boot the cluster's own images, if it is "cluster". Without it, a pool that
// has used the ConfigMap coreos-bootimages in the controller's namespace waits while that is missing.
const AnnotationBootImages = "karpenter.hypershift.openshift.io/boot-images"

// Metadata that rendering puts on the template, and so on every node. On a NodePool that was there
// first, they wait until the template changes anyway.
const (
	// LabelGlobalPullSecret is always "true". It lets the cluster's pull secret be synced to the node.
	LabelGlobalPullSecret = "hypershift.openshift.io/nodepool-globalps-enabled"
	// LabelOSStream holds the resolved stream, unless the node class decides what boots.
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
