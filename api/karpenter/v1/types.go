package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ironpool-dev/ironpool/api/karpenter/v1/kubelet"
)

// +genclient
// +genclient:nonNamespaced

// OpenshiftEC2NodeClass describes the machines of a hosted cluster's pools. HyperShift turns it into
// the EC2NodeClass of the same name, and chooses the image.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:path=openshiftec2nodeclasses,shortName=oec2nc;oec2ncs,scope=Cluster
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
type OpenshiftEC2NodeClass struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is what the machines get. It must set at least one field.
	// +required
	Spec OpenshiftEC2NodeClassSpec `json:"spec,omitempty,omitzero"`

	// status is what HyperShift resolved the spec to.
	// +optional
	Status OpenshiftEC2NodeClassStatus `json:"status,omitempty,omitzero"`
}

// OpenshiftEC2NodeClassList is a list of OpenshiftEC2NodeClass objects.
//
// +kubebuilder:object:root=true
type OpenshiftEC2NodeClassList struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard list metadata.
	metav1.ListMeta `json:"metadata,omitempty"`

	// items are the objects.
	Items []OpenshiftEC2NodeClass `json:"items"`
}

// OpenshiftEC2NodeClassSpec is what the machines get.
//
// +kubebuilder:validation:MinProperties=1
type OpenshiftEC2NodeClassSpec struct {
	// subnetSelectorTerms choose the subnets. One that matches any term is used. By default they are the cluster's.
	// +optional
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=30
	// +listType=atomic
	// +kubebuilder:validation:XValidation:rule=`self.size() != 0`,message="give at least one term"
	// +kubebuilder:validation:XValidation:rule=`self.all(x, has(x.tags) || has(x.id))`,message="each term needs tags or an id"
	// +kubebuilder:validation:XValidation:rule=`!self.all(x, has(x.id) && has(x.tags))`,message="a term with an id may have nothing else"
	SubnetSelectorTerms []SubnetSelectorTerm `json:"subnetSelectorTerms,omitempty"`

	// securityGroupSelectorTerms choose the security groups. One that matches any term is used. By default they are the cluster's.
	// +optional
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=30
	// +listType=atomic
	// +kubebuilder:validation:XValidation:rule=`self.size() != 0`,message="give at least one term"
	// +kubebuilder:validation:XValidation:rule=`self.all(x, has(x.tags) || has(x.id) || has(x.name))`,message="each term needs tags, an id or a name"
	// +kubebuilder:validation:XValidation:rule=`!self.all(x, has(x.id) && (has(x.tags) || has(x.name)))`,message="a term with an id may have nothing else"
	// +kubebuilder:validation:XValidation:rule=`!self.all(x, has(x.name) && (has(x.tags) || has(x.id)))`,message="a term with a name may have nothing else"
	SecurityGroupSelectorTerms []SecurityGroupSelectorTerm `json:"securityGroupSelectorTerms,omitempty"`

	// capacityReservationSelectorTerms choose the reservations that machines may be launched into.
	// +optional
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=30
	// +listType=atomic
	// +kubebuilder:validation:XValidation:rule=`self.all(x, has(x.tags) || has(x.id) || has(x.ownerID) || has(x.instanceMatchCriteria))`,message="each term needs tags, an id, an ownerID or instanceMatchCriteria"
	// +kubebuilder:validation:XValidation:rule=`!self.all(x, has(x.id) && (has(x.tags) || has(x.ownerID) || has(x.instanceMatchCriteria)))`,message="a term with an id may have nothing else"
	CapacityReservationSelectorTerms []CapacityReservationSelectorTerm `json:"capacityReservationSelectorTerms,omitempty"`

	// ipAddressAssociation is Public for a public address, or SubnetDefault to leave that to the subnet.
	// +optional
	IPAddressAssociation IPAddressAssociation `json:"ipAddressAssociation,omitempty"`

	// tags go on the machines and their volumes. Those that Karpenter and Kubernetes set are reserved.
	// +optional
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:XValidation:rule=`self.all(k, k != '')`,message="a tag needs a key"
	// +kubebuilder:validation:XValidation:rule=`self.all(k, k !='eks:eks-cluster-name')`,message="the tag eks:eks-cluster-name is reserved"
	// +kubebuilder:validation:XValidation:rule=`self.all(k, !k.startsWith('kubernetes.io/cluster') )`,message="tags under kubernetes.io/cluster are reserved"
	// +kubebuilder:validation:XValidation:rule=`self.all(k, k != 'karpenter.sh/nodepool')`,message="the tag karpenter.sh/nodepool is reserved"
	// +kubebuilder:validation:XValidation:rule=`self.all(k, k !='karpenter.sh/nodeclaim')`,message="the tag karpenter.sh/nodeclaim is reserved"
	// +kubebuilder:validation:XValidation:rule=`self.all(k, k !='karpenter.k8s.aws/ec2nodeclass')`,message="the tag karpenter.k8s.aws/ec2nodeclass is reserved"
	Tags map[string]string `json:"tags,omitempty"`

	// blockDeviceMappings are the machines' volumes.
	// +optional
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=50
	// +listType=atomic
	// +kubebuilder:validation:XValidation:rule=`self.filter(x, has(x.rootVolume)?x.rootVolume=='RootVolume':false).size() <= 1`,message="only one volume may be the RootVolume"
	BlockDeviceMappings []BlockDeviceMapping `json:"blockDeviceMappings,omitempty"`

	// instanceStorePolicy set to RAID0 joins the local disks into one for the pods. By default they are not used.
	// +optional
	InstanceStorePolicy InstanceStorePolicy `json:"instanceStorePolicy,omitempty"`

	// monitoring is Detailed for metrics each minute, or Basic.
	// +optional
	Monitoring Monitoring `json:"monitoring,omitempty"`

	// metadataOptions say how a machine reaches the instance metadata service.
	// +optional
	MetadataOptions *MetadataOptions `json:"metadataOptions,omitempty"`

	// cpuOptions configure the machines' processors. A change replaces the machines.
	// +optional
	CPUOptions *CPUOptions `json:"cpuOptions,omitempty"`

	// version pins the machines to an OpenShift release, such as 4.23.1. By default they follow the control plane.
	// +optional
	// +kubebuilder:validation:MinLength=5
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:XValidation:rule=`self.matches('^(0|[1-9]\\d*)\\.(0|[1-9]\\d*)\\.(0|[1-9]\\d*)(?:-((?:0|[1-9]\\d*|\\d*[a-zA-Z-][0-9a-zA-Z-]*)(?:\\.(?:0|[1-9]\\d*|\\d*[a-zA-Z-][0-9a-zA-Z-]*))*))?(?:\\+([0-9a-zA-Z-]+(?:\\.[0-9a-zA-Z-]+)*))?$')`,message="write a whole version, such as 4.23.1"
	Version string `json:"version,omitempty"`

	// kubelet configures the machines' kubelet. Keys that are not listed are passed on to it.
	// +optional
	Kubelet *kubelet.Configuration `json:"kubelet,omitempty"`
}

// MetadataOptions configure the instance metadata service.
//
// +kubebuilder:validation:MinProperties=1
type MetadataOptions struct {
	// access is HTTPEndpoint to serve it, or None.
	// +optional
	Access MetadataAccess `json:"access,omitempty"`

	// httpIPProtocol is IPv4 or IPv6.
	// +optional
	HTTPIPProtocol IPProtocol `json:"httpIPProtocol,omitempty"`

	// httpPutResponseHopLimit is how many hops a token may travel, from 1 to 64.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=64
	HTTPPutResponseHopLimit int64 `json:"httpPutResponseHopLimit,omitempty"`

	// httpTokens is Required to refuse a request with no token, or Optional.
	// +optional
	HTTPTokens HTTPTokens `json:"httpTokens,omitempty"`
}

// IPAddressAssociation says whether a machine gets a public address.
//
// +kubebuilder:validation:Enum=Public;SubnetDefault
type IPAddressAssociation string

// The values of IPAddressAssociation.
const (
	IPAddressAssociationPublic        IPAddressAssociation = "Public"
	IPAddressAssociationSubnetDefault IPAddressAssociation = "SubnetDefault"
)

// InstanceStorePolicy says how local disks are used.
//
// +kubebuilder:validation:Enum=RAID0
type InstanceStorePolicy string

// The values of InstanceStorePolicy.
const (
	InstanceStorePolicyRAID0 InstanceStorePolicy = "RAID0"
)

// Monitoring says how often metrics are taken.
//
// +kubebuilder:validation:Enum=Detailed;Basic
type Monitoring string

// The values of Monitoring.
const (
	MonitoringDetailed Monitoring = "Detailed"
	MonitoringBasic    Monitoring = "Basic"
)

// MetadataAccess says whether the metadata service is served.
//
// +kubebuilder:validation:Enum=HTTPEndpoint;None
type MetadataAccess string

// The values of MetadataAccess.
const (
	MetadataAccessHTTPEndpoint MetadataAccess = "HTTPEndpoint"
	MetadataAccessNone         MetadataAccess = "None"
)

// IPProtocol is a version of IP.
//
// +kubebuilder:validation:Enum=IPv4;IPv6
type IPProtocol string

// The values of IPProtocol.
const (
	IPProtocolIPv4 IPProtocol = "IPv4"
	IPProtocolIPv6 IPProtocol = "IPv6"
)

// HTTPTokens says whether the metadata service needs a token.
//
// +kubebuilder:validation:Enum=Required;Optional
type HTTPTokens string

// The values of HTTPTokens.
const (
	HTTPTokensRequired HTTPTokens = "Required"
	HTTPTokensOptional HTTPTokens = "Optional"
)

// CPUOptions configure a machine's processors.
//
// +kubebuilder:validation:MinProperties=1
type CPUOptions struct {
	// nestedVirtualization is Enabled to let the machines run virtual machines of their own, or Disabled.
	// +optional
	NestedVirtualization NestedVirtualization `json:"nestedVirtualization,omitempty"`
}

// NestedVirtualization says whether a machine can run virtual machines.
//
// +kubebuilder:validation:Enum=Enabled;Disabled
type NestedVirtualization string

// The settings of nested virtualization.
const (
	NestedVirtualizationEnabled  NestedVirtualization = "Enabled"
	NestedVirtualizationDisabled NestedVirtualization = "Disabled"
)
