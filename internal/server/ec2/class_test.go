package ec2_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ironpool-dev/ironpool/internal/server/ec2"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
)

func TestEveryFieldIsTheProviders(t *testing.T) {
	theirs := testenv.UpstreamCRD(t, "ec2nodeclasses")
	ours := ec2.CRD()
	require.Equal(t, theirs.Name, ours.Name)
	require.Equal(t, theirs.Spec.Scope, ours.Spec.Scope)
	require.Equal(t, theirs.Spec.Versions[0].Subresources, ours.Spec.Versions[0].Subresources)

	types := slices.DeleteFunc(testenv.SchemaFacts(ours), func(fact string) bool { return !strings.Contains(fact, " type: ") })
	// Subnets and security groups share their types here, though not in the provider.
	types = slices.DeleteFunc(types, regexp.MustCompile(`(subnetSelectorTerms|subnets)\W+name |securityGroups\W+zone `).MatchString)
	require.Contains(t, types, `.spec.userData type: "string"`)
	require.Subset(t, testenv.SchemaFacts(theirs), types)
}

func TestTheHashIgnoresWhatTheProvidersDoes(t *testing.T) {
	hashOf := func(spec string) string {
		class := ec2.Object{Unstructured: *testenv.Decode[unstructured.Unstructured](t, "{kind: EC2NodeClass, spec: {"+spec+"}}")}
		return testenv.Must(class.Hash())(t)
	}
	const alias, disk = "amiSelectorTerms: [{alias: al2023@latest}], ", "blockDeviceMappings: [{ebs: {volumeSize: 1Ti}}]"
	require.Equal(t, hashOf(alias+disk), hashOf(alias+"amiFamily: AL2023, "+strings.Replace(disk, "1Ti", "1024Gi", 1)))
	require.NotEqual(t, hashOf(alias+disk), hashOf(alias+strings.Replace(disk, "1Ti", "1T", 1)))
	require.NotEqual(t, hashOf(alias+disk), hashOf("amiSelectorTerms: [{alias: bottlerocket@latest}], "+disk))
}
