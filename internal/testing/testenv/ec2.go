package testenv

import (
	"os"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/ironpool-dev/ironpool/internal/server/ec2"
)

// EC2NodeClassCRD is the real CRD where upstream's files are at hand.
func EC2NodeClassCRD(t testing.TB) *apiextensionsv1.CustomResourceDefinition {
	if os.Getenv("IRONPOOL_UPSTREAM") == "" {
		t.Log("IRONPOOL_UPSTREAM is not set, so EC2NodeClass has the simulated provider's small schema")
		return ec2.CRD()
	}
	return UpstreamCRD(t, "ec2nodeclasses")
}
