package decision

import (
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
)

// undo is for an edit that is taken back before it has replaced the nodes. The edit has also brought in the
// controller's additions, so next would still replace those nodes. undo looks for the additions with which
// the pool renders into the very template that they were launched from.
func (s situation) undo(boot Boot, next choice) (undone choice, found bool, err error) {
	if !s.mayUndo(boot, next) {
		return choice{}, false, nil
	}
	nextHash, byHash := next.typed.Hash(), map[string]*karpv1.NodeClaim{}
	streams := s.fleet.streamsByProviderID()
	for _, claim := range s.Claims {
		if claim.DeletionTimestamp != nil {
			continue
		}
		if hashOf(claim) == nextHash {
			return choice{}, false, nil // next spares some nodes already
		}
		recorded, _ := s.record.template(hashOf(claim))
		if boot.Decider == ClassDecides || (!recorded.BeforeUpgrade && isAdoptedOn(boot.Machine.Stream, claim, streams)) {
			byHash[hashOf(claim)] = claim
		}
	}
	for _, hash := range sets.List(sets.KeySet(byHash)) {
		for _, additions := range s.additionsOfClaim(byHash[hash]) {
			undone, err := s.renderWith(additions.onOwnClass(), Undone)
			if err != nil || undone.typed.Hash() == hash {
				return undone, true, err
			}
		}
	}
	return choice{}, false, nil
}

// mayUndo is false where the pool asks for something that its older nodes cannot have.
func (s situation) mayUndo(boot Boot, next choice) bool {
	switch boot.Decider {
	case TokenDecides:
		return !s.asksForChange() && len(s.Pool.Spec.Config) == 0
	case DerivedClassDecides:
		// New images or a new stub are no edit of the pool.
		onlyRenewsClass := next.why == NewClass && s.last.Class != ""
		return !s.asksForChange() && !onlyRenewsClass
	default:
		return true
	}
}

// isAdoptedOn says whether a claim was launched without our additions, and may stay in a pool of this stream.
// To go back to the template of one that runs another stream would undo a move.
func isAdoptedOn(stream string, claim *karpv1.NodeClaim, streamsByProviderID map[string]string) bool {
	runs, known := streamsByProviderID[claim.Status.ProviderID]
	return claim.Labels[karpenterv1beta1.LabelOSStream] == "" && (!known || runs == stream)
}

// additionsOfClaim returns the additions that a claim may have been launched with.
func (s situation) additionsOfClaim(claim *karpv1.NodeClaim) []Additions {
	if template, recorded := s.record.template(hashOf(claim)); recorded {
		return []Additions{template.Additions}
	}
	return guessAdditions(claim)
}
