package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// SingletonName is the only name that an OSImageStream may have.
const SingletonName = "cluster"

// +genclient
// +genclient:nonNamespaced

// OSImageStream lists the operating systems that a cluster's nodes can run. There is one, named "cluster".
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=osimagestreams,scope=Cluster
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="self.metadata.name == 'cluster'",message="metadata.name must be 'cluster'"
// +kubebuilder:validation:XValidation:rule="self.spec == oldSelf.spec || !has(self.status) || self.spec.defaultStream in self.status.availableStreams.map(s, s.name)",message="spec.defaultStream must be one of status.availableStreams"
type OSImageStream struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard object metadata.
	// +optional
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is the administrator's choice.
	// +required
	Spec OSImageStreamSpec `json:"spec,omitempty,omitzero"`

	// status is what the machine config operator found in the release. It is absent until then.
	// +optional
	Status OSImageStreamStatus `json:"status,omitempty,omitzero"`
}

// OSImageStreamList is a list of OSImageStreams.
//
// +kubebuilder:object:root=true
type OSImageStreamList struct {
	metav1.TypeMeta `json:",inline"`
	// metadata is the standard list metadata.
	metav1.ListMeta `json:"metadata,omitempty"`

	// items holds the singleton, if it exists.
	Items []OSImageStream `json:"items"`
}

// OSImageStreamSpec chooses the default stream.
type OSImageStreamSpec struct {
	// defaultStream is the stream wanted for pools that ask for none, as a DNS subdomain.
	// Once there is a status, it can only be changed to an available stream.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="!format.dns1123Subdomain().validate(self).hasValue()",message="must be a DNS subdomain in lower case, such as rhel-9"
	DefaultStream string `json:"defaultStream"`
}

// OSImageStreamStatus lists the streams of the cluster's release.
//
// +kubebuilder:validation:XValidation:rule="self.defaultStream in self.availableStreams.map(s, s.name)",message="defaultStream must be one of availableStreams"
type OSImageStreamStatus struct {
	// availableStreams are the streams that pools can use: from 1 to 100, each name once.
	// +required
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	AvailableStreams []Stream `json:"availableStreams"`

	// defaultStream is the available stream in force for pools that ask for none.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="!format.dns1123Subdomain().validate(self).hasValue()",message="must be a DNS subdomain in lower case, such as rhel-9"
	DefaultStream string `json:"defaultStream"`
}

// Stream is one operating system and its images.
type Stream struct {
	// name identifies the stream, as a DNS subdomain.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="!format.dns1123Subdomain().validate(self).hasValue()",message="must be a DNS subdomain in lower case, such as rhel-9"
	Name string `json:"name"`

	// osImage holds the kernel and the base system.
	// +required
	OSImage ImageDigest `json:"osImage"`

	// osExtensionsImage holds the packages that can be layered on osImage.
	// +required
	OSExtensionsImage ImageDigest `json:"osExtensionsImage"`
}

// ImageDigest names an image as `host[:port][/namespace]/name@sha256:<digest>`.
//
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=447
// +kubebuilder:validation:XValidation:rule=`(self.split('@').size() == 2 && self.split('@')[1].matches('^sha256:[a-f0-9]{64}$'))`,message="must end in @sha256: and 64 hexadecimal digits"
// +kubebuilder:validation:XValidation:rule=`(self.split('@')[0].matches('^([a-zA-Z0-9-]+\\.)+[a-zA-Z0-9-]+(:[0-9]{2,5})?/([a-zA-Z0-9-_]{0,61}/)?[a-zA-Z0-9-_.]*?$'))`,message="must begin with host[:port][/namespace]/name"
type ImageDigest string
