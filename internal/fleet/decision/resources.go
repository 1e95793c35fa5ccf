package decision

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	machineconfigurationv1 "github.com/ironpool-dev/ironpool/api/machineconfiguration/v1"
	"github.com/ironpool-dev/ironpool/internal/sdk/marks"
)

// The resources of the inputs that have no typed client.
var (
	Classes            = schema.GroupVersionResource{Group: marks.EC2Group, Version: "v1", Resource: "ec2nodeclasses"}
	NodePools          = schema.GroupVersionResource{Group: "karpenter.sh", Version: "v1", Resource: "nodepools"}
	MachineConfigPools = machineconfigurationv1.SchemeGroupVersion.WithResource("machineconfigpools")
	ClusterVersions    = schema.GroupVersionResource{Group: "config.openshift.io", Version: "v1", Resource: "clusterversions"}
	Infrastructures    = schema.GroupVersionResource{Group: "config.openshift.io", Version: "v1", Resource: "infrastructures"}
)
