package drift_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ironpool-dev/ironpool/internal/fleet/drift"
)

func nodePool(team string, zones ...string) *karpv1.NodePool {
	pool := &karpv1.NodePool{}
	pool.Spec.Template.Labels = map[string]string{"team": team}
	pool.Spec.Template.Spec.Requirements = []karpv1.NodeSelectorRequirementWithMinValues{{Key: corev1.LabelTopologyZone, Operator: "In", Values: zones}}
	return pool
}

func hashed(hash, version string) map[string]string {
	return map[string]string{karpv1.NodePoolHashAnnotationKey: hash, karpv1.NodePoolHashVersionAnnotationKey: version}
}

func annotated(pool *karpv1.NodePool, annotations map[string]string) *karpv1.NodePool {
	pool.Annotations = annotations
	return pool
}

type change func(*karpv1.NodeClaim)

// claimOfBlue is a launched claim of the team blue, in the zone a.
func claimOfBlue(changes ...change) *karpv1.NodeClaim {
	claim := &karpv1.NodeClaim{Status: karpv1.NodeClaimStatus{ProviderID: "machine"}}
	claim.Labels = map[string]string{corev1.LabelTopologyZone: "a"}
	claim.Annotations = hashed(nodePool("blue").Hash(), karpv1.NodePoolHashVersion)
	for _, change := range changes {
		change(claim)
	}
	return claim
}

func deleted(claim *karpv1.NodeClaim)        { claim.DeletionTimestamp = new(metav1.Now()) }
func unlaunched(claim *karpv1.NodeClaim)     { claim.Status.ProviderID, claim.Labels = "", nil }
func marked(claim *karpv1.NodeClaim)         { claim.StatusConditions().SetTrue(karpv1.ConditionTypeDrifted) }
func byOtherFormula(claim *karpv1.NodeClaim) { claim.Annotations = hashed("1", "v99") }

func TestIsOutdated(t *testing.T) {
	for name, c := range map[string]struct {
		pool     *karpv1.NodePool
		claim    *karpv1.NodeClaim
		outdated bool
	}{
		"as launched":                      {nodePool("blue", "a"), claimOfBlue(), false},
		"another template":                 {nodePool("red", "a"), claimOfBlue(), true},
		"before Karpenter hashes the edit": {annotated(nodePool("red", "a"), claimOfBlue().Annotations), claimOfBlue(), true},
		"wider requirements":               {nodePool("blue", "a", "b"), claimOfBlue(), false},
		"narrower requirements":            {nodePool("blue", "b"), claimOfBlue(), true},
		"narrower, and not launched":       {nodePool("blue", "b"), claimOfBlue(unlaunched), false},
		"another template, not launched":   {nodePool("red", "a"), claimOfBlue(unlaunched), true},
		"marked, as for its class":         {nodePool("blue", "a"), claimOfBlue(marked), true},
		"deleted, as by a scale-down":      {nodePool("red", "b"), claimOfBlue(deleted), false},
		"deleted for having drifted":       {nodePool("red", "a"), claimOfBlue(marked, deleted), true},
		"a hash that Karpenter will renew": {nodePool("blue", "a"), claimOfBlue(byOtherFormula), false},
		"another Karpenter, the same hash": {annotated(nodePool("blue", "a"), hashed("1", "v99")), claimOfBlue(byOtherFormula), false},
		"another Karpenter, another hash":  {annotated(nodePool("blue", "a"), hashed("2", "v99")), claimOfBlue(byOtherFormula), true},
	} {
		assert.Equal(t, c.outdated, drift.Against(c.pool).IsOutdated(c.claim), name)
	}
}

func TestLeavesOtherTemplate(t *testing.T) {
	underOtherKarpenter := func(team string) *karpv1.NodePool { return annotated(nodePool(team), hashed("1", "v99")) }
	for name, c := range map[string]struct {
		live, next *karpv1.NodePool
		claim      *karpv1.NodeClaim
		want       bool
	}{
		"no edit":                    {nodePool("blue"), nodePool("blue"), claimOfBlue(), false},
		"an edit":                    {nodePool("blue"), nodePool("red"), claimOfBlue(), true},
		"an edit that is taken back": {nodePool("red"), nodePool("blue"), claimOfBlue(), false},
		"another Karpenter, no edit": {underOtherKarpenter("blue"), nodePool("blue"), claimOfBlue(byOtherFormula), false},
		"another Karpenter, an edit": {underOtherKarpenter("blue"), underOtherKarpenter("red"), claimOfBlue(byOtherFormula), true},
	} {
		assert.Equal(t, c.want, drift.Between(c.live, c.next).LeavesOtherTemplate(c.claim), name)
	}
}
