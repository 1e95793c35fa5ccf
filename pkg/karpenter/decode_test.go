package karpenter_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "sigs.k8s.io/json"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ironpool-dev/ironpool/internal/sdk/fastjson"
	decoders "github.com/ironpool-dev/ironpool/internal/sdk/fastjson/karpenter"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

// agree checks that whatever the fast decoder accepts, the stock one does too, with the same result.
func agree(t *testing.T, text []byte, fast, stock runtime.Object) (accepted bool) {
	t.Helper()
	if accepted = fastjson.NewDecoder(decoders.Decode).Decode(text, fast); accepted {
		require.NoError(t, kjson.UnmarshalCaseSensitivePreserveInts(text, stock), "%s", text)
		require.Equal(t, stock, fast, "%s", text)
	}
	return accepted
}

func TestUsualObjectsTakeTheFastPath(t *testing.T) {
	for seed := range 50 {
		nodePool := testenv.Must(karpenter.ToNodePool(fixture.VariedPool(seed), karpenter.Machine{}))(t)
		require.True(t, agree(t, testenv.Must(json.Marshal(nodePool))(t), &karpv1.NodePool{}, &karpv1.NodePool{}))
		require.True(t, agree(t, testenv.Must(json.Marshal(fixture.Claim(seed)))(t), &karpv1.NodeClaim{}, &karpv1.NodeClaim{}))
	}
}

func FuzzDecodersAgree(f *testing.F) {
	f.Add(testenv.Must(json.Marshal(fixture.Claim(0)))(f))
	for _, duration := range []string{`"Never"`, `"1h0m"`, `"99999999h"`, `""`, `null`, `7`} {
		f.Add(fmt.Appendf(nil, `{"spec":{"expireAfter":%s,"terminationGracePeriod":%[1]s,
			"disruption":{"consolidateAfter":%[1]s,"budgets":[{"duration":%[1]s,"reasons":[]}]}}}`, duration))
	}
	f.Add([]byte(`{"status":{"lastPodEventTime":null,"conditions":[` +
		`{"type":"A","lastTransitionTime":null},null,{"lastTransitionTime":"2026-01-02T03:04:05.5+01:00"}]}}`))
	slow := regexp.MustCompile(`[0-9.][eE][-+]?\d{4}`) // such a quantity takes minutes in either
	f.Fuzz(func(t *testing.T, text []byte) {
		if !slow.Match(text) {
			agree(t, text, &karpv1.NodePool{}, &karpv1.NodePool{})
			agree(t, text, &karpv1.NodeClaim{}, &karpv1.NodeClaim{})
		}
	})
}
