package decision

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
)

// This file reads what earlier releases have stored. Format 3 is today's.

// recordOfFormat2 returns the one fact that such a pool has of a record. A pool of format 1 has none.
func recordOfFormat2(pool *karpenterv1beta1.OpenshiftNodePool) Record {
	return Record{Stream: pool.Annotations[karpenterv1beta1.GroupName+"/last-os-stream"]}
}

// rendersIntoLastTemplate recognises a pool's own NodePool in a backup of format 1 or 2, where only the pool's spec can tell.
func (s situation) rendersIntoLastTemplate() (bool, error) {
	same, err := s.renderWith(s.last.Additions, Unchanged)
	return err == nil && same.typed.Hash() == s.last.Hash, err
}

// hadNodePoolInFormat1 goes by Karpenter's conditions, since a status of format 1 has no outdatedNodes.
func hadNodePoolInFormat1(pool *karpenterv1beta1.OpenshiftNodePool) bool {
	return ReadyReason(pool) == karpenterv1beta1.ReasonAwaitingKarpenter ||
		meta.FindStatusCondition(pool.Status.Conditions, karpenterv1beta1.ConditionValidationSucceeded) != nil
}

// guessAdditions is for a claim of format 1 or 2, whose template no record has, as in a rollout that outlasts an upgrade.
// The claim has the additions, but does not show which maps and lists were empty. So this returns all 16 spellings.
func guessAdditions(claim *karpv1.NodeClaim) []Additions {
	shown := Additions{
		Stream:     claim.Labels[karpenterv1beta1.LabelOSStream],
		ConfigHash: claim.Annotations[karpenterv1beta1.AnnotationConfigHash],
	}
	if value, found := claim.Labels[karpenterv1beta1.LabelGlobalPullSecret]; found {
		shown.PullSecret = &value
	}
	guesses := []Additions{shown}
	for _, field := range []string{labelsField, annotationsField, taintsField, startupTaintsField} {
		for _, guess := range slices.Clone(guesses) {
			guess.Empty = append(slices.Clone(guess.Empty), field)
			guesses = append(guesses, guess)
		}
	}
	return guesses
}
