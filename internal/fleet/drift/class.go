package drift

import (
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// Verdict is what an edit of a class does to a node.
type Verdict int

// The verdicts, from the mildest to the worst.
const (
	Stays Verdict = iota
	MayBeReplaced
	IsReplaced
)

// A rule judges a claim by one field of its class. A nil claim stands for every node, so its verdict holds for any.
type rule func(claim *karpv1.NodeClaim) Verdict

func always(verdict Verdict) rule { return func(*karpv1.NodeClaim) Verdict { return verdict } }

// ClassEdit has a rule for each field of an EC2NodeClass that an edit changes, as the AWS provider has them.
type ClassEdit map[string]rule

// Judge returns the worst verdict on a claim, which may be nil, and the fields that give it.
func (e ClassEdit) Judge(claim *karpv1.NodeClaim) (worst Verdict, fields []string) {
	for _, field := range slices.Sorted(maps.Keys(e)) {
		verdict := e[field](claim)
		if verdict > worst {
			worst, fields = verdict, nil
		}
		if verdict == worst && verdict != Stays {
			fields = append(fields, "spec."+field)
		}
	}
	return worst, fields
}

// Without returns the edit as it reaches a class that has values of its own for some fields.
func (e ClassEdit) Without(fields ...string) ClassEdit {
	rest := maps.Clone(e)
	maps.DeleteFunc(rest, func(field string, _ rule) bool { return slices.Contains(fields, field) })
	return rest
}

// hashed are the fields of which any change replaces every node. The provider's hash has had several versions, so this compares fields.
func hashed() []string {
	return []string{
		"amiFamily", "userData", "role", "instanceProfile", "tags", "kubelet", "blockDeviceMappings", "instanceStorePolicy", "networkInterfaces",
		"detailedMonitoring", "metadataOptions", "connectionTracking", "context", "cpuOptions", "associatePublicIPAddress", "placementGroupSelector",
		// HyperShift renders these into two of the above.
		"ipAddressAssociation", "monitoring",
	}
}

// BetweenClasses compares two versions of an EC2NodeClass or an OpenshiftEC2NodeClass. If before has a status, more verdicts are definite.
func BetweenClasses(before, after *unstructured.Unstructured) (ClassEdit, error) {
	was, wasErr := readClass(before)
	is, isErr := readClass(after)
	if err := errors.Join(wasErr, isErr); err != nil {
		return nil, err
	}
	edit := ClassEdit{}
	for field := range sets.KeySet(was.Spec).Union(sets.KeySet(is.Spec)) {
		if field != "ipPrefixCount" && unordered(was.Spec[field]) != unordered(is.Spec[field]) {
			edit[field] = ruleFor(field, was, is)
		}
	}
	return edit, nil
}

func ruleFor(field string, was, is class) rule {
	old, wanted := selectorOf(was.Spec[field]), selectorOf(is.Spec[field])
	switch {
	case field == "amiSelectorTerms":
		return imageRule(old, wanted)
	case field == "subnetSelectorTerms":
		return subnetRule(old, wanted, was.Status.Subnets)
	case field == "securityGroupSelectorTerms":
		return groupRule(old, wanted, was.Status.SecurityGroups)
	case field == "capacityReservationSelectorTerms" && wanted.terms.IsSuperset(old.terms):
		return always(Stays)
	case field == "version" && was.Spec[field] != nil && is.Spec[field] != nil:
		return always(IsReplaced) // With none, a hosted class has the control plane's version, which may be the same.
	case slices.Contains(hashed(), field) && unordered(withoutEmpties(was.Spec[field])) != unordered(withoutEmpties(is.Spec[field])):
		return always(IsReplaced)
	default:
		return always(MayBeReplaced)
	}
}

// selector is a list of terms. ids has their IDs if each term is one, and else is nil: only AWS knows what other terms select.
type selector struct{ terms, ids sets.Set[string] }

func selectorOf(value any) selector {
	terms, _ := value.([]any)
	found := selector{terms: sets.New[string](), ids: sets.New[string]()}
	for _, term := range terms {
		found.terms.Insert(unordered(term))
		fields, _ := term.(map[string]any)
		if id, isID := fields["id"].(string); isID && found.ids != nil {
			found.ids.Insert(id)
		} else {
			found.ids = nil
		}
	}
	if len(terms) == 0 {
		found.ids = nil
	}
	return found
}

// sharesNoID says that nothing which one selector has chosen is left.
func (s selector) sharesNoID(other selector) bool {
	return s.ids != nil && other.ids != nil && !s.ids.HasAny(other.ids.UnsortedList()...)
}

// imageRule follows the provider, for which the first image that fits a node wins. So an added image may replace it too.
func imageRule(old, wanted selector) rule {
	return func(claim *karpv1.NodeClaim) Verdict {
		isKnown := claim != nil && claim.Status.ImageID != "" && wanted.ids != nil
		switch {
		case isKnown && !wanted.ids.Has(claim.Status.ImageID), !isKnown && old.sharesNoID(wanted):
			return IsReplaced
		case isKnown && (wanted.ids.Len() == 1 || old.ids.IsSuperset(wanted.ids)):
			return Stays
		default:
			return MayBeReplaced
		}
	}
}

// subnetRule goes by a claim's zone, since a claim does not name its subnet. A node stays while its subnet is among the class's.
func subnetRule(old, wanted selector, subnets []resolved) rule {
	return func(claim *karpv1.NodeClaim) Verdict {
		switch {
		case wanted.terms.IsSuperset(old.terms):
			return Stays
		case old.sharesNoID(wanted):
			return IsReplaced
		case claim == nil || wanted.ids == nil:
			return MayBeReplaced
		}
		inZone := idsOf(slices.DeleteFunc(slices.Clone(subnets), func(subnet resolved) bool { return subnet.Zone != claim.Labels[corev1.LabelTopologyZone] }))
		switch kept := inZone.Intersection(wanted.ids).Len(); {
		case inZone.Len() > 0 && kept == 0:
			return IsReplaced
		case inZone.Len() > 0 && kept == inZone.Len():
			return Stays
		default:
			return MayBeReplaced
		}
	}
}

// groupRule asks for the very same set, so an added security group replaces every node.
func groupRule(old, wanted selector, groups []resolved) rule {
	has := old.ids
	if len(groups) > 0 {
		has = idsOf(groups)
	}
	switch {
	case has == nil || wanted.ids == nil:
		return always(MayBeReplaced)
	case has.Equal(wanted.ids):
		return always(Stays)
	default:
		return always(IsReplaced)
	}
}

func idsOf(resources []resolved) sets.Set[string] {
	ids := sets.New[string]()
	for _, resource := range resources {
		ids.Insert(resource.ID)
	}
	return ids
}
