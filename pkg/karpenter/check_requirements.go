package karpenter

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"
)

// maxClaimRequirements is the limit in the CRD of NodeClaim.
const maxClaimRequirements = 100

type requirement = karpv1.NodeSelectorRequirementWithMinValues

// demand is a requirement or a label, with the place where the user wrote it.
type demand struct {
	requirement
	at *field.Path
}

func checkRequirements(nodePool *karpv1.NodePool, template *field.Path) (errs field.ErrorList) {
	var demands []demand
	labels := nodePool.Spec.Template.Labels
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		asRequirement := requirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{labels[key]}}
		demands = append(demands, demand{asRequirement, template.Child("metadata", "labels").Key(key)})
	}
	for i, written := range nodePool.Spec.Template.Spec.Requirements {
		d := demand{written, template.Child("spec", "requirements").Index(i)}
		if fault := d.checkAlone(); fault != nil {
			errs = append(errs, fault)
		} else {
			demands = append(demands, d)
		}
	}

	byKey, all := map[string][]demand{}, scheduling.NewRequirements()
	for _, d := range demands {
		combined := d.scheduling()
		byKey[combined.Key] = append(byKey[combined.Key], d)
		all.Add(combined)
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		if fault := checkTogether(all.Get(key), byKey[key]); fault != nil {
			errs = append(errs, fault)
		}
	}
	if count := claimRequirements(nodePool, all); count > maxClaimRequirements {
		errs = append(errs, field.Invalid(template.Child("metadata", "labels"), field.OmitValueType{}, fmt.Sprintf(
			"with those that are added, the labels and requirements make %d requirements of a NodeClaim, which may have %d: remove %d",
			count, maxClaimRequirements, count-maxClaimRequirements)))
	}
	return errs
}

func (d demand) scheduling() *scheduling.Requirement {
	return scheduling.NewRequirementWithFlexibility(d.Key, d.Operator, d.MinValues, slices.Clone(d.Values)...)
}

// checkAlone takes Karpenter's verdict, and explains the usual causes better than its message does.
func (d demand) checkAlone() *field.Error {
	if detail := keyFault(d.Key); detail != "" {
		return field.Invalid(d.at.Child("key"), d.Key, detail)
	}
	err := karpv1.ValidateRequirement(quiet(), d.requirement)
	if err == nil {
		return nil
	}
	for i, value := range d.Values {
		if len(content.IsLabelValue(value)) > 0 {
			return field.Invalid(d.at.Child("values").Index(i), value, "give each value as an entry of its own, with no wildcard: "+adviceLabelValue)
		}
	}
	if known := karpv1.WellKnownValuesForRequirements[d.Key]; known != nil {
		if i := slices.IndexFunc(d.Values, func(value string) bool { return !known.Has(value) }); i >= 0 {
			return field.Invalid(d.at.Child("values").Index(i), d.Values[i], "write one of "+strings.Join(sets.List(known), ", "))
		}
	}
	return field.Invalid(d.at, field.OmitValueType{}, err.Error())
}

// checkTogether looks at everything that is demanded of one label. It blames the last demand.
func checkTogether(combined *scheduling.Requirement, demands []demand) *field.Error {
	last := demands[len(demands)-1]
	if known := karpv1.WellKnownValuesForRequirements[combined.Key]; known != nil {
		combined = combined.Intersection(scheduling.NewRequirement(combined.Key, corev1.NodeSelectorOpIn, sets.List(known)...))
	}
	if needsValue(combined.Key, demands) && !hasValue(combined, demands) {
		detail := fmt.Sprintf("no node can meet this for %s", combined.Key)
		for _, other := range demands[:len(demands)-1] {
			detail += " and " + other.at.String()
		}
		return field.Invalid(last.at, field.OmitValueType{}, detail+": change or remove it")
	}
	if least := ptr.Deref(combined.NodeSelectorRequirement().MinValues, 0); combined.Len() < least {
		return field.Invalid(
			last.at,
			field.OmitValueType{},
			fmt.Sprintf(
				"minValues is %d, but %s is left with %d different values: add values, or lower minValues",
				least,
				combined.Key,
				combined.Len(),
			),
		)
	}
	return nil
}

// needsValue says whether a node that lacks the label would not do.
func needsValue(key string, demands []demand) bool {
	onEveryNode := karpv1.WellKnownLabels.Has(key) && key != corev1.LabelWindowsBuild
	return onEveryNode || slices.ContainsFunc(demands, func(d demand) bool {
		return d.Operator != corev1.NodeSelectorOpDoesNotExist && d.Operator != corev1.NodeSelectorOpNotIn
	})
}

// hasValue says whether any value is left. Karpenter takes a range for open, even if it is below 0 or all excluded.
func hasValue(combined *scheduling.Requirement, demands []demand) bool {
	if combined.Operator() == corev1.NodeSelectorOpIn {
		return true
	}
	// The lowest number that is left, if any, is 0, or is at or just above a bound or an excluded value.
	candidates := []string{"0"}
	for _, d := range demands {
		for _, value := range d.Values {
			if number, err := strconv.Atoi(value); err == nil {
				candidates = append(candidates, strconv.Itoa(number), strconv.Itoa(number+1))
			}
		}
	}
	return slices.ContainsFunc(candidates, combined.Has)
}

// claimRequirements counts the requirements of the pool's smallest NodeClaim.
func claimRequirements(nodePool *karpv1.NodePool, all scheduling.Requirements) int {
	added := []string{karpv1.NodePoolLabelKey}
	if class := nodePool.Spec.Template.Spec.NodeClassRef; class != nil {
		added = append(added, karpv1.NodeClassLabelKey(class.GroupKind()))
	}
	if nodePool.Spec.Replicas == nil {
		added = append(added, corev1.LabelInstanceTypeStable, karpv1.CapacityTypeLabelKey)
	}
	return len(all.NodeSelectorRequirements()) + len(slices.DeleteFunc(added, all.Has))
}
