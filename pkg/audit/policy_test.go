package audit

import (
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
)

// The real CRD refuses such a class, but an older one stored it.
func TestNoTermsIsAFinding(t *testing.T) {
	class := testenv.Decode[unstructured.Unstructured](t, "{apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass}")
	require.Equal(t, []string{"spec.amiSelectorTerms is empty"}, testenv.Must(Policy{ImageIDs: []string{"ami-1"}}.judge(class))(t))
}
