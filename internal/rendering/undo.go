package rendering

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/convert"
)

// Undone is for an edit that is taken back before it has replaced the nodes. The edit has also changed what
// the controller adds to the template, so next would still replace them. Undone returns the pool rendered
// as one of the eligible claims was launched, or nil if none fits or next spares some claim already.
func Undone(
	pool *karpenterv1beta1.OpenshiftNodePool,
	next *karpv1.NodePool,
	claims []*karpv1.NodeClaim,
	eligible func(*karpv1.NodeClaim) bool,
) (*unstructured.Unstructured, error) {
	nextHash, byHash := next.Hash(), map[string]*karpv1.NodeClaim{}
	for _, claim := range claims {
		switch hash := claim.Annotations[karpv1.NodePoolHashAnnotationKey]; {
		case claim.DeletionTimestamp != nil:
		case hash == nextHash:
			return nil, nil
		case eligible(claim):
			byHash[hash] = claim
		}
	}
	for _, hash := range sets.List(sets.KeySet(byHash)) {
		for _, former := range formerNodePools(byHash[hash]) {
			rendered, err := Like(pool, former)
			if err != nil {
				return nil, err
			}
			if typed, err := convert.To[karpv1.NodePool](rendered); err != nil || typed.Hash() == hash {
				return rendered, err
			}
		}
	}
	return nil, nil
}

// formerNodePools returns each that a claim may have come from, as far as Like looks. A claim has the additions,
// but does not show which maps and lists were empty rather than absent, and that counts in the hash.
func formerNodePools(claim *karpv1.NodeClaim) (all []*karpv1.NodePool) {
	labels := mapsWith(claim.Labels, karpenterv1beta1.LabelGlobalPullSecret, karpenterv1beta1.LabelOSStream)
	annotations := mapsWith(claim.Annotations, karpenterv1beta1.AnnotationConfigHash)
	lists := [][]corev1.Taint{nil, {}}
	for _, labels := range labels {
		for _, annotations := range annotations {
			for _, taints := range lists {
				for _, startupTaints := range lists {
					all = append(all, &karpv1.NodePool{Spec: karpv1.NodePoolSpec{Template: karpv1.NodeClaimTemplate{
						ObjectMeta: karpv1.ObjectMeta{Labels: labels, Annotations: annotations},
						Spec:       karpv1.NodeClaimTemplateSpec{Taints: taints, StartupTaints: startupTaints},
					}}})
				}
			}
		}
	}
	return all
}

// mapsWith returns the map with just these keys of all, or if it has none, both kinds of empty map.
func mapsWith(all map[string]string, keys ...string) []map[string]string {
	picked := map[string]string{}
	for _, key := range keys {
		if value, found := all[key]; found {
			picked[key] = value
		}
	}
	if len(picked) == 0 {
		return []map[string]string{nil, picked}
	}
	return []map[string]string{picked}
}
