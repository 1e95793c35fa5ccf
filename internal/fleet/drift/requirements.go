package drift

import (
	"reflect"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"
)

// Narrows says whether some node that meets one NodePool's requirements could fail the next one's.
func Narrows(live, next *karpv1.NodePool) bool {
	was, is := Against(live).requirements, Against(next).requirements
	for key, wanted := range is {
		if !was.Has(key) || !allowsAllOf(wanted, was[key]) {
			return true
		}
	}
	return false
}

// allowsAllOf goes by Karpenter's own intersection: a requirement that allows all that another does takes nothing from it.
func allowsAllOf(wanted, had *scheduling.Requirement) bool {
	mayLackTheLabel := func(requirement *scheduling.Requirement) bool {
		return requirement.Operator() == corev1.NodeSelectorOpNotIn || requirement.Operator() == corev1.NodeSelectorOpDoesNotExist
	}
	if mayLackTheLabel(had) && !mayLackTheLabel(wanted) {
		return false
	}
	// minValues is about the choice at a launch, and drifts no node.
	both, alone := had.Intersection(wanted), had.Intersection(had)
	both.MinValues, alone.MinValues = nil, nil
	return reflect.DeepEqual(both, alone)
}
