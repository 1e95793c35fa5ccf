package drift_test

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ironpool-dev/ironpool/internal/fleet/drift"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
)

func TestWhatAnEditOfAClassReplaces(t *testing.T) {
	const (
		stays, may, goes = drift.Stays, drift.MayBeReplaced, drift.IsReplaced
		status           = "{subnets: [{id: a1, zone: a}, {id: a2, zone: a}, {id: b1, zone: b}], securityGroups: [{id: g1}, {id: g2}]}"
		subnets          = "subnetSelectorTerms: [{id: a1}, {id: a2}, {id: b1}]"
		alias            = "amiSelectorTerms: [{alias: al2023@latest}]"
		hosted           = "OpenshiftEC2NodeClass"
	)
	claim := &karpv1.NodeClaim{Status: karpv1.NodeClaimStatus{ImageID: "x"}}
	claim.Labels = map[string]string{corev1.LabelTopologyZone: "a"}
	for _, c := range []struct {
		kind, before, after string
		// ofClaim is the verdict on a node in the zone a with the image x, and ofAny that with no cluster.
		ofClaim, ofAny drift.Verdict
	}{
		{"", "tags: {a: b}", "tags: {a: b, c: d}", goes, goes},
		{"", "", "detailedMonitoring: false", goes, goes},
		{"", "", "tags: {}", may, may},
		{"", "", "ipPrefixCount: 2", stays, stays},
		{"", "", "fromTheFuture: 2", may, may},
		{"", "", "metadataOptions: {httpTokens: required, httpPutResponseHopLimit: 1}", stays, stays},
		{"", "", "metadataOptions: {httpPutResponseHopLimit: 2}", goes, goes},
		{"", "blockDeviceMappings: [{ebs: {volumeSize: 1Ti}}, {deviceName: b}]", "blockDeviceMappings: [{deviceName: b}, {ebs: {volumeSize: 1024Gi}}]", stays, stays},
		{"", "blockDeviceMappings: [{ebs: {volumeSize: 1Ti}}]", "blockDeviceMappings: [{ebs: {volumeSize: 1T}}]", goes, goes},
		{"", alias, alias + ", amiFamily: AL2023", stays, stays},
		{"", alias, alias + ", amiFamily: Custom", goes, goes},
		{"", alias, "amiSelectorTerms: [{alias: bottlerocket@latest}]", goes, goes},
		{"", alias, "amiSelectorTerms: [{alias: al2023@v20260101}]", may, may},
		{"", "amiSelectorTerms: [{id: x}, {id: z}]", "amiSelectorTerms: [{id: z}, {id: x}]", stays, stays},
		{"", "amiSelectorTerms: [{id: x}, {id: z}]", "amiSelectorTerms: [{id: x}]", stays, may},
		{"", "amiSelectorTerms: [{id: x}, {id: z}]", "amiSelectorTerms: [{id: z}]", goes, may},
		{"", "amiSelectorTerms: [{id: x}]", "amiSelectorTerms: [{id: x}, {id: z}]", may, may},
		{"", "amiSelectorTerms: [{id: x}]", "amiSelectorTerms: [{id: z}]", goes, goes},
		{"", "subnetSelectorTerms: [{tags: {a: b}}]", "subnetSelectorTerms: [{id: c1}, {tags: {a: b}}]", stays, stays},
		{"", "subnetSelectorTerms: [{tags: {a: b}}]", "subnetSelectorTerms: [{tags: {a: c}}]", may, may},
		{"", subnets, "subnetSelectorTerms: [{id: a1}, {id: a2}]", stays, may},
		{"", subnets, "subnetSelectorTerms: [{id: a1}, {id: b1}]", may, may},
		{"", subnets, "subnetSelectorTerms: [{id: b1}]", goes, may},
		{"", "securityGroupSelectorTerms: [{id: g1}, {id: g2}]", "securityGroupSelectorTerms: [{id: g1}, {id: g2}, {id: g3}]", goes, goes},
		{"", "securityGroupSelectorTerms: [{name: g}]", "securityGroupSelectorTerms: [{id: g2}, {id: g1}]", stays, may},
		{"", "", "capacityReservationSelectorTerms: [{id: r}]", stays, stays},
		{"", "capacityReservationSelectorTerms: [{id: r}]", "", may, may},
		{hosted, "", "monitoring: Basic", goes, goes},
		{hosted, "", "metadataOptions: {httpTokens: Required}", stays, stays},
		{hosted, "", "blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeSizeGiB: 120, volumeType: GP3, encrypted: Encrypted}}]", stays, stays},
		{hosted, "", "subnetSelectorTerms: [{id: b1}]", goes, may},
		{hosted, "version: 4.21.0", "version: 4.22.0", goes, goes},
		{hosted, "", "version: 4.22.0", may, may},
	} {
		verdictOn := func(claim *karpv1.NodeClaim, status string) drift.Verdict {
			class := func(spec string) *unstructured.Unstructured {
				return testenv.Decode[unstructured.Unstructured](t, fmt.Sprintf("{kind: %s, spec: {%s}, status: %s}", cmp.Or(c.kind, "EC2NodeClass"), spec, status))
			}
			verdict, fields := testenv.Must(drift.BetweenClasses(class(c.before), class(c.after)))(t).Judge(claim)
			require.Equal(t, verdict == stays, len(fields) == 0)
			return verdict
		}
		assert.Equal(t, c.ofClaim, verdictOn(claim, status), "%s -> %s", c.before, c.after)
		assert.Equal(t, c.ofAny, verdictOn(nil, "{}"), "offline, %s -> %s", c.before, c.after)
	}
}

func TestOnlyANarrowerRequirementCanDriftANode(t *testing.T) {
	requiring := func(requirements string) *karpv1.NodePool {
		return testenv.Decode[karpv1.NodePool](t, "spec: {template: {spec: {requirements: ["+requirements+"]}}}")
	}
	const inAB, notInA, over2 = "{key: k, operator: In, values: [a, b]}", "{key: k, operator: NotIn, values: [a]}", `{key: k, operator: Gt, values: ["2"]}`
	for _, c := range []struct{ narrow, wide string }{
		{inAB, ""},
		{inAB, "{key: k, operator: In, values: [c, b, a], minValues: 2}"},
		{inAB, "{key: k, operator: Exists}"},
		{inAB, "{key: k, operator: NotIn, values: [c]}"},
		{"{key: k, operator: NotIn, values: [a, b]}", notInA},
		{"{key: k, operator: DoesNotExist}", notInA},
		{over2, `{key: k, operator: Gt, values: ["1"]}`},
		{`{key: k, operator: In, values: ["3"]}`, over2},
		{over2 + `, {key: k, operator: Lt, values: ["9"]}`, over2},
	} {
		assert.False(t, drift.Narrows(requiring(c.narrow), requiring(c.wide)), c)
		assert.True(t, drift.Narrows(requiring(c.wide), requiring(c.narrow)), c)
	}
}
