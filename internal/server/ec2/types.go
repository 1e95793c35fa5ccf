// Package ec2 has as much of the AWS provider's EC2NodeClass as a simulated machine needs.
// The provider's own type would bring the AWS SDK with it.
//
// +kubebuilder:object:generate=true
// +groupName=karpenter.k8s.aws
// +versionName=v1
package ec2

import (
	"github.com/awslabs/operatorpkg/status"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// EC2NodeClass holds the settings that a machine is launched with.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=ec2nodeclasses,scope=Cluster
// +kubebuilder:subresource:status
//
//nolint:revive // the kind is named after the type
type EC2NodeClass struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec keeps the settings that are not simulated too.
	// +kubebuilder:pruning:PreserveUnknownFields
	Spec Spec `json:"spec,omitempty"`
	// +kubebuilder:pruning:PreserveUnknownFields
	Status Status `json:"status,omitempty"`
}

// EC2NodeClassList is a list of classes.
//
// +kubebuilder:object:root=true
//
//nolint:revive // the kind is named after the type
type EC2NodeClassList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []EC2NodeClass `json:"items"`
}

// Spec has the selectors, and the commonest settings.
type Spec struct {
	AMISelectorTerms           []AMISelectorTerm `json:"amiSelectorTerms,omitempty"`
	SubnetSelectorTerms        []SelectorTerm    `json:"subnetSelectorTerms,omitempty"`
	SecurityGroupSelectorTerms []SelectorTerm    `json:"securityGroupSelectorTerms,omitempty"`
	AMIFamily                  string            `json:"amiFamily,omitempty"`
	UserData                   string            `json:"userData,omitempty"`
	Role                       string            `json:"role,omitempty"`
	InstanceProfile            string            `json:"instanceProfile,omitempty"`
	Tags                       map[string]string `json:"tags,omitempty"`

	// +kubebuilder:default={}
	MetadataOptions *MetadataOptions `json:"metadataOptions,omitempty"`

	BlockDeviceMappings []runtime.RawExtension `json:"blockDeviceMappings,omitempty"`
	Kubelet             *runtime.RawExtension  `json:"kubelet,omitempty"`
}

// MetadataOptions has the provider's defaults, so that spelling one out drifts no node.
type MetadataOptions struct {
	// +kubebuilder:default=enabled
	HTTPEndpoint string `json:"httpEndpoint,omitempty"`
	// +kubebuilder:default=disabled
	HTTPProtocolIPv6 string `json:"httpProtocolIPv6,omitempty"`
	// +kubebuilder:default=1
	HTTPPutResponseHopLimit int64 `json:"httpPutResponseHopLimit,omitempty"`
	// +kubebuilder:default=required
	HTTPTokens string `json:"httpTokens,omitempty"`
}

// AMISelectorTerm selects an image. Only a term with an ID finds one here.
//
// +kubebuilder:pruning:PreserveUnknownFields
type AMISelectorTerm struct {
	ID string `json:"id,omitempty"`
}

// SelectorTerm selects subnets or security groups.
//
// +kubebuilder:pruning:PreserveUnknownFields
type SelectorTerm struct {
	ID string `json:"id,omitempty"`
	// name is for security groups alone.
	Name string            `json:"name,omitempty"`
	Tags map[string]string `json:"tags,omitempty"`
}

// Resource is a subnet or a security group.
//
// +kubebuilder:pruning:PreserveUnknownFields
type Resource struct {
	ID string `json:"id"`
	// zone is a subnet's, and name a security group's.
	Zone string `json:"zone,omitempty"`
	Name string `json:"name,omitempty"`
}

// Status is what the provider has found for the selectors.
type Status struct {
	AMIs           []AMI              `json:"amis,omitempty"`
	Subnets        []Resource         `json:"subnets,omitempty"`
	SecurityGroups []Resource         `json:"securityGroups,omitempty"`
	Conditions     []status.Condition `json:"conditions,omitempty"`
}

// AMI is an image, and the machines that it fits.
//
// +kubebuilder:pruning:PreserveUnknownFields
type AMI struct {
	ID           string                           `json:"id"`
	Requirements []corev1.NodeSelectorRequirement `json:"requirements"`
}
