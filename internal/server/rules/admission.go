package rules

import (
	"slices"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/ironpool-dev/ironpool/internal/server/policies"
)

// relateAdmission is relate for webhooks, policies and their bindings.
func (c *checker) relateAdmission(value any, at *field.Path) {
	switch v := value.(type) {
	case *admissionregistrationv1.MutatingWebhook:
		c.webhook(v.MatchConditions, v.AdmissionReviewVersions, at)
	case *admissionregistrationv1.ValidatingWebhook:
		c.webhook(v.MatchConditions, v.AdmissionReviewVersions, at)
	case *admissionregistrationv1.ValidatingAdmissionPolicy:
		c.add(policies.Faults(v)...)
		c.requireIf(len(v.Spec.Validations)+len(v.Spec.AuditAnnotations) == 0, spec.Child("validations"), "validations or auditAnnotations must contain at least one item")
		c.requireIf(v.Spec.MatchConstraints == nil || len(v.Spec.MatchConstraints.ResourceRules) == 0, spec.Child("matchConstraints", "resourceRules"), "")
	case *admissionregistrationv1.ValidatingAdmissionPolicyBindingSpec:
		actions := sets.New(v.ValidationActions...)
		c.refuseIf(actions.HasAll(admissionregistrationv1.Deny, admissionregistrationv1.Warn), at.Child("validationActions"), v.ValidationActions, "must not contain both Deny and Warn")
		noRepeats(c, v.ValidationActions, at.Child("validationActions"))
	case *admissionregistrationv1.ParamRef:
		c.refuseIf((v.Name == "") == (v.Selector == nil), at, v.Name, "exactly one of name and selector must be specified")
	case *admissionregistrationv1.NamedRuleWithOperations:
		noRepeats(c, v.ResourceNames, at.Child("resourceNames"))
	case *admissionregistrationv1.RuleWithOperations:
		wildcardAlone(c, v.Operations, at.Child("operations"))
		wildcardAlone(c, v.APIGroups, at.Child("apiGroups"))
		wildcardAlone(c, v.APIVersions, at.Child("apiVersions"))
		c.requireIf(slices.Contains(v.APIVersions, ""), at.Child("apiVersions"), "")
		c.requireIf(slices.Contains(v.Resources, ""), at.Child("resources"), "")
	}
}

func (c *checker) webhook(conditions []admissionregistrationv1.MatchCondition, versions []string, at *field.Path) {
	c.add(policies.ConditionFaults(conditions, at.Child("matchConditions"))...)
	noRepeats(c, versions, at.Child("admissionReviewVersions"))
	c.refuseIf(len(versions) > 0 && !sets.New(versions...).HasAny("v1", "v1beta1"), at.Child("admissionReviewVersions"), versions, "must include at least one of v1, v1beta1")
}

func noRepeats[T comparable](c *checker, list []T, at *field.Path) {
	seen := sets.New[T]()
	for i, entry := range list {
		once(c, seen, entry, at.Index(i))
	}
}

func wildcardAlone[T ~string](c *checker, list []T, at *field.Path) {
	c.refuseIf(len(list) > 1 && slices.Contains(list, "*"), at, list, "if '*' is present, must not specify others")
}
