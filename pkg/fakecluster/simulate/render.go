package simulate

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	karpenterv1 "github.com/ironpool-dev/ironpool/api/karpenter/v1"
	"github.com/ironpool-dev/ironpool/internal/server/ec2"
)

// renderedSpec is the part of the provider's spec that HyperShift writes.
type renderedSpec struct {
	ec2.Spec `json:",inline"`

	AssociatePublicIPAddress *bool             `json:"associatePublicIPAddress,omitempty"`
	DetailedMonitoring       *bool             `json:"detailedMonitoring,omitempty"`
	InstanceStorePolicy      string            `json:"instanceStorePolicy,omitempty"`
	CPUOptions               map[string]string `json:"cpuOptions,omitempty"`
}

type blockDeviceMapping struct {
	DeviceName string       `json:"deviceName,omitempty"`
	RootVolume bool         `json:"rootVolume,omitempty"`
	EBS        *blockDevice `json:"ebs,omitempty"`
}

type blockDevice struct {
	DeleteOnTermination *bool  `json:"deleteOnTermination,omitempty"`
	Encrypted           *bool  `json:"encrypted,omitempty"`
	IOPS                *int64 `json:"iops,omitempty"`
	KMSKeyID            string `json:"kmsKeyID,omitempty"`
	SnapshotID          string `json:"snapshotID,omitempty"`
	Throughput          *int64 `json:"throughput,omitempty"`
	VolumeSize          string `json:"volumeSize,omitempty"`
	VolumeType          string `json:"volumeType,omitempty"`
}

// render returns the EC2NodeClass of a hosted class. Its machines boot RHEL 9, or RHEL 10 if the class has a version from 5.0 on.
func render(class *karpenterv1.OpenshiftEC2NodeClass) (*ec2.Object, error) {
	asked, stream := class.Spec, "rhel-9"
	if asked.Version != "" && !strings.HasPrefix(asked.Version, "4.") {
		stream = "rhel-10"
	}
	spec := renderedSpec{
		Spec: ec2.Spec{
			AMIFamily:        "Custom",
			AMISelectorTerms: []ec2.AMISelectorTerm{{ID: AMI(stream, "amd64", 1)}, {ID: AMI(stream, "arm64", 1)}},
			InstanceProfile:  "simulated",
			Tags:             asked.Tags,
			MetadataOptions:  renderMetadata(asked.MetadataOptions),
		},
		AssociatePublicIPAddress: isSetTo(asked.IPAddressAssociation, karpenterv1.IPAddressAssociationPublic),
		DetailedMonitoring:       isSetTo(asked.Monitoring, karpenterv1.MonitoringDetailed),
		InstanceStorePolicy:      string(asked.InstanceStorePolicy),
	}
	if asked.CPUOptions != nil && asked.CPUOptions.NestedVirtualization != "" {
		spec.CPUOptions = map[string]string{"nestedVirtualization": strings.ToLower(string(asked.CPUOptions.NestedVirtualization))}
	}
	spec.SubnetSelectorTerms, spec.SecurityGroupSelectorTerms = renderSelectors(asked)
	for _, disk := range renderDisks(asked.BlockDeviceMappings) {
		text, err := json.Marshal(disk)
		if err != nil {
			return nil, err
		}
		spec.BlockDeviceMappings = append(spec.BlockDeviceMappings, runtime.RawExtension{Raw: text})
	}
	// A real class's user data names its configuration by a hash, which covers the release and the kubelet's settings.
	kubelet, err := json.Marshal(asked.Kubelet)
	if err != nil {
		return nil, err
	}
	spec.UserData = fmt.Sprintf("configuration %.8x", sha256.Sum256(append(kubelet, asked.Version...)))

	rendered := ec2.NewObject()
	rendered.SetName(class.Name)
	rendered.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(class, hostedClassKind)})
	rendered.Object["spec"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&spec)
	return rendered, err
}

// renderSelectors falls back on the cluster's own subnets and security group.
func renderSelectors(asked karpenterv1.OpenshiftEC2NodeClassSpec) (subnets, groups []ec2.SelectorTerm) {
	for _, term := range asked.SubnetSelectorTerms {
		subnets = append(subnets, ec2.SelectorTerm{ID: term.ID, Tags: term.Tags})
	}
	for _, term := range asked.SecurityGroupSelectorTerms {
		groups = append(groups, ec2.SelectorTerm{ID: term.ID, Name: term.Name, Tags: term.Tags})
	}
	if len(subnets) == 0 {
		subnets = []ec2.SelectorTerm{{Tags: map[string]string{"kubernetes.io/role/internal-elb": "1", "kubernetes.io/cluster/simulated": "*"}}}
	}
	if len(groups) == 0 {
		groups = []ec2.SelectorTerm{{Tags: map[string]string{"karpenter.sh/discovery": "simulated"}}}
	}
	return subnets, groups
}

func renderDisks(asked []karpenterv1.BlockDeviceMapping) (disks []blockDeviceMapping) {
	if len(asked) == 0 {
		return []blockDeviceMapping{{DeviceName: "/dev/xvda", EBS: &blockDevice{VolumeSize: "120Gi", VolumeType: "gp3", Encrypted: new(true)}}}
	}
	for _, mapping := range asked {
		disk := blockDeviceMapping{DeviceName: mapping.DeviceName, RootVolume: mapping.RootVolume == karpenterv1.VolumeRoleRootVolume}
		if volume := mapping.EBS; volume != nil {
			disk.EBS = &blockDevice{
				DeleteOnTermination: isSetTo(volume.DeleteOnTermination, karpenterv1.VolumeFateDelete),
				Encrypted:           isSetTo(volume.Encrypted, karpenterv1.EncryptionEncrypted),
				IOPS:                volume.IOPS,
				KMSKeyID:            volume.KMSKeyID,
				SnapshotID:          volume.SnapshotID,
				Throughput:          volume.Throughput,
				VolumeType:          strings.ToLower(string(volume.VolumeType)),
			}
			if volume.VolumeSizeGiB > 0 {
				disk.EBS.VolumeSize = fmt.Sprintf("%dGi", volume.VolumeSizeGiB)
			}
		}
		disks = append(disks, disk)
	}
	return disks
}

func renderMetadata(asked *karpenterv1.MetadataOptions) *ec2.MetadataOptions {
	if asked == nil {
		return nil
	}
	return &ec2.MetadataOptions{
		HTTPEndpoint:            map[karpenterv1.MetadataAccess]string{karpenterv1.MetadataAccessHTTPEndpoint: "enabled", karpenterv1.MetadataAccessNone: "disabled"}[asked.Access],
		HTTPProtocolIPv6:        map[karpenterv1.IPProtocol]string{karpenterv1.IPProtocolIPv6: "enabled", karpenterv1.IPProtocolIPv4: "disabled"}[asked.HTTPIPProtocol],
		HTTPPutResponseHopLimit: asked.HTTPPutResponseHopLimit,
		HTTPTokens:              strings.ToLower(string(asked.HTTPTokens)),
	}
}

// isSetTo turns one of HyperShift's words into the provider's optional flag.
func isSetTo[T ~string](value, meansTrue T) *bool {
	if value == "" {
		return nil
	}
	return new(value == meansTrue)
}
