package marks

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
)

// The class of the AWS provider.
const (
	EC2Group = "karpenter.k8s.aws"
	EC2Kind  = "EC2NodeClass"
)

// KarpentersClass returns the kind that Karpenter reads for one that users write. HyperShift renders
// each class of ours into the provider's class of the same name. Any other kind is read as it is.
func KarpentersClass(written schema.GroupKind) schema.GroupKind {
	switch written {
	case schema.GroupKind{Group: karpenterv1beta1.GroupName, Kind: karpenterv1beta1.KindOpenshiftEC2NodeClass}:
		return schema.GroupKind{Group: EC2Group, Kind: EC2Kind}
	case schema.GroupKind{Group: karpenterv1beta1.GroupName, Kind: "OpenShiftAzureNodeClass"}:
		return schema.GroupKind{Group: "karpenter.azure.com", Kind: "AKSNodeClass"}
	default:
		return written
	}
}

// DecidesAlone says whether a kind of class is a cloud provider's, which reads no label, hash or token of ours.
// Providers have moved between groups, so either the group or the kind is enough.
func DecidesAlone(class schema.GroupKind) bool {
	class = KarpentersClass(class)
	groups := []string{
		EC2Group, "eks.amazonaws.com", "karpenter.azure.com", "karpenter.cluster.x-k8s.io", "karpenter.k8s.gcp",
		"karpenter.k8s.alibabacloud", "karpenter.k8s.oracle", "oci.oraclecloud.com", "karpenter-ibm.sh", "karpenter.ibm.sh",
	}
	kinds := []string{
		EC2Kind, "AKSNodeClass", "ClusterAPINodeClass", "GCENodeClass", "ECSNodeClass", "OCINodeClass", "OciNodeClass", "IBMNodeClass",
	}
	return slices.Contains(groups, class.Group) || slices.Contains(kinds, class.Kind)
}
