package decision_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
	"github.com/ironpool-dev/ironpool/internal/testing/fixture"
	"github.com/ironpool-dev/ironpool/internal/testing/testenv"
)

func TestARestoredPoolGetsTheTemplateOfItsStoredRecord(t *testing.T) {
	w := newWorld(t, baseClass)
	w.setImages("ours", "two")
	w.Pool = testenv.Decode[karpenterv1beta1.OpenshiftNodePool](t, string(fixture.StoredJSON("OpenshiftNodePool-record")))
	w.Pool.UID = "restored"
	stored := w.Pool.Annotations[decision.AnnotationRecord]

	decided := w.sync()
	require.Nil(t, decided.Blocked)
	require.Equal(t, "9029598696349512913", w.NodePool.Hash(), "another hash would replace the pool's nodes")
	require.Equal(t, "base-rhel-10-e7e65006", decided.Class.GetName())
	require.Equal(t, "rhel-9", w.Pool.Status.OSImageStream.Name)
	want := strings.Replace(stored, `"uid":"first"`, `"uid":"restored","awaitsNodes":true`, 1)
	require.Equal(t, want, string(testenv.Must(json.Marshal(decided.Record))(t)))
}
