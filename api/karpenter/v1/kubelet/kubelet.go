// Package kubelet holds the kubelet settings of an OpenshiftEC2NodeClass. It is a package of its own so
// that the apply builders take a whole Configuration, with the keys that it has no field for.
//
// +kubebuilder:object:generate=true
// +groupName=karpenter.hypershift.openshift.io
// +versionName=v1
package kubelet

import "encoding/json"

// Configuration is part of a kubelet's configuration file.
//
// +kubebuilder:pruning:PreserveUnknownFields
// +kubebuilder:validation:XValidation:rule="!has(self.imageGCHighThresholdPercent) || !has(self.imageGCLowThresholdPercent) || self.imageGCHighThresholdPercent > self.imageGCLowThresholdPercent",message="imageGCHighThresholdPercent must be over imageGCLowThresholdPercent"
// +kubebuilder:validation:XValidation:rule="!has(self.podsPerCore) || !has(self.maxPods) || self.podsPerCore <= self.maxPods",message="podsPerCore may not be over maxPods"
// +kubebuilder:validation:XValidation:rule="!has(self.evictionSoft) || (has(self.evictionSoftGracePeriod) && self.evictionSoft.all(e, e in self.evictionSoftGracePeriod))",message="each signal of evictionSoft needs an evictionSoftGracePeriod"
// +kubebuilder:validation:XValidation:rule="!has(self.evictionSoftGracePeriod) || (has(self.evictionSoft) && self.evictionSoftGracePeriod.all(e, e in self.evictionSoft))",message="each signal of evictionSoftGracePeriod needs an evictionSoft"
// +kubebuilder:validation:XValidation:rule="!has(self.evictionHard) || !has(self.evictionSoft) || self.evictionHard.all(key, !(key in self.evictionSoft) || ((self.evictionSoft[key].endsWith('%') && self.evictionHard[key].endsWith('%')) ? (self.evictionSoft[key].size() <= 1 || self.evictionHard[key].size() <= 1 || double(self.evictionSoft[key].substring(0, self.evictionSoft[key].size() - 1)) >= double(self.evictionHard[key].substring(0, self.evictionHard[key].size() - 1))) : (!(isQuantity(self.evictionSoft[key]) && isQuantity(self.evictionHard[key])) || quantity(self.evictionSoft[key]).compareTo(quantity(self.evictionHard[key])) >= 0)))",message="a signal in evictionSoft may not be below the same in evictionHard"
type Configuration struct {
	// maxPods is how many pods a node runs, from 1 to 2,500.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=2500
	MaxPods int32 `json:"maxPods,omitempty"`

	// podsPerCore lowers that on small machines. It may not be over maxPods.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=2500
	PodsPerCore int32 `json:"podsPerCore,omitempty"`

	// systemReserved is what the operating system keeps of each resource.
	// +optional
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:MaxProperties=20
	// +kubebuilder:validation:XValidation:rule="self.all(x, x=='cpu' || x=='memory' || x=='ephemeral-storage' || x=='pid')",message="the resources are cpu, memory, ephemeral-storage and pid"
	// +kubebuilder:validation:XValidation:rule="self.all(x, !self[x].startsWith('-'))",message="an amount may not be negative"
	// +kubebuilder:validation:XValidation:rule="self.all(x, self[x].size() > 0)",message="each entry needs a value"
	SystemReserved map[string]string `json:"systemReserved,omitempty"`

	// kubeReserved is what Kubernetes keeps of each resource.
	// +optional
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:MaxProperties=20
	// +kubebuilder:validation:XValidation:rule="self.all(x, x=='cpu' || x=='memory' || x=='ephemeral-storage' || x=='pid')",message="the resources are cpu, memory, ephemeral-storage and pid"
	// +kubebuilder:validation:XValidation:rule="self.all(x, !self[x].startsWith('-'))",message="an amount may not be negative"
	// +kubebuilder:validation:XValidation:rule="self.all(x, self[x].size() > 0)",message="each entry needs a value"
	KubeReserved map[string]string `json:"kubeReserved,omitempty"`

	// evictionHard is the amount or percentage of each signal below which pods are evicted at once.
	// +optional
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:MaxProperties=20
	// +ironpool:values:MaxLength=64
	// +kubebuilder:validation:XValidation:rule="self.all(x, x in ['memory.available','nodefs.available','nodefs.inodesFree','imagefs.available','imagefs.inodesFree','pid.available'])",message="the signals are memory.available, pid.available, and available and inodesFree of nodefs and imagefs"
	// +kubebuilder:validation:XValidation:rule="self.all(x, self[x].size() > 0)",message="each entry needs a value"
	EvictionHard map[string]string `json:"evictionHard,omitempty"`

	// evictionSoft is the same, after a grace period. It may not be below evictionHard.
	// +optional
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:MaxProperties=20
	// +ironpool:values:MaxLength=64
	// +kubebuilder:validation:XValidation:rule="self.all(x, x in ['memory.available','nodefs.available','nodefs.inodesFree','imagefs.available','imagefs.inodesFree','pid.available'])",message="the signals are memory.available, pid.available, and available and inodesFree of nodefs and imagefs"
	// +kubebuilder:validation:XValidation:rule="self.all(x, self[x].size() > 0)",message="each entry needs a value"
	EvictionSoft map[string]string `json:"evictionSoft,omitempty"`

	// evictionSoftGracePeriod has a duration for each signal of evictionSoft.
	// +optional
	// +kubebuilder:validation:MinProperties=1
	// +kubebuilder:validation:MaxProperties=20
	// +kubebuilder:validation:XValidation:rule="self.all(x, x in ['memory.available','nodefs.available','nodefs.inodesFree','imagefs.available','imagefs.inodesFree','pid.available'])",message="the signals are memory.available, pid.available, and available and inodesFree of nodefs and imagefs"
	EvictionSoftGracePeriod map[string]string `json:"evictionSoftGracePeriod,omitempty"`

	// evictionMaxPodGracePeriod is the most seconds that a pod gets to stop in a soft eviction.
	// +optional
	EvictionMaxPodGracePeriod *int32 `json:"evictionMaxPodGracePeriod,omitempty"`

	// imageGCHighThresholdPercent is the disk use at which unused images are removed.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	ImageGCHighThresholdPercent *int32 `json:"imageGCHighThresholdPercent,omitempty"`

	// imageGCLowThresholdPercent is the disk use down to which they are removed.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	ImageGCLowThresholdPercent *int32 `json:"imageGCLowThresholdPercent,omitempty"`

	// cpuCFSQuota says whether CPU limits are enforced.
	// +optional
	CPUCFSQuota *bool `json:"cpuCFSQuota,omitempty"`

	// Other holds every other key, with its value as JSON. In JSON these stand beside the fields above.
	Other map[string]json.RawMessage `json:"-"`
}
