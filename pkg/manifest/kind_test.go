package manifest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ironpool-dev/ironpool/pkg/manifest"
)

func TestOnlyANearMissOfOurKindsIsAnError(t *testing.T) {
	const karpenter, osac = "karpenter.hypershift.openshift.io/v1", "osac.openshift.io/v1alpha1"
	for _, c := range []struct{ version, kind, meant string }{
		{karpenter, "OpenShiftAzureNodeClass", ""},
		{karpenter, "OpenshiftGCENodeClass", ""},
		{osac, "ComputeInstance", ""},
		{"metal3.io/v1alpha1", "BareMetalPools", ""},
		{karpenter, "NodePool", "OpenshiftNodePool"},
		{karpenter, "EC2NodeClass", "OpenshiftEC2NodeClass"},
		{karpenter, "OpenshiftEC2NodeClasses", "OpenshiftEC2NodeClass"},
		{karpenter, "OpenshiftE2CNodeClass", "OpenshiftEC2NodeClass"},
		{karpenter, "OpenshfitNodePol", "OpenshiftNodePool"},
		{osac, "BareMetalInstnace", "BareMetalInstance"},
		{"karpenter.sh/v1", "NodeOverlay", ""},
		{"hypershift.openshift.io/v1beta1", "NodePool", ""},
		{"karpenter.k8s.alibabacloud/v1alpha1", "ECSNodeClass", ""},
		{"karpenter.sh/v1", "Nodepool", "NodePool"},
		{"karpenter.sh/v1", "NodePools", "NodePool"},
		{"karpenter.io/v1", "NodePool", "karpenter.sh/v1"},
		{"karpeter.sh/v1", "NodePool", "karpenter.sh/v1"},
		{"karpenter.k8s.aws/v1", "NodePool", "karpenter.sh/v1"},
		{"karpenter.sh/v1", "EC2NodeClass", "karpenter.k8s.aws/v1"},
		{"karpenter.k8s.aws/v1", "Ec2NodeClass", "EC2NodeClass"},
	} {
		_, err := manifest.Read("f", strings.NewReader(fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: x}}", c.version, c.kind)))
		if c.meant == "" {
			require.NoError(t, err, c.kind)
		} else {
			require.ErrorContains(t, err, "write "+c.meant, c.kind)
		}
	}
}
