package rules

import (
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (c *checker) policyRules(rules []rbacv1.PolicyRule, isNamespaced bool) {
	for i, rule := range rules {
		at := field.NewPath("rules").Index(i)
		if len(rule.NonResourceURLs) == 0 {
			c.requireIf(len(rule.APIGroups) == 0, at.Child("apiGroups"), "resource rules must supply at least one api group")
			c.requireIf(len(rule.Resources) == 0, at.Child("resources"), "resource rules must supply at least one resource")
			continue
		}
		c.refuseIf(isNamespaced, at.Child("nonResourceURLs"), rule.NonResourceURLs, "namespaced rules cannot apply to non-resource URLs")
		c.refuseIf(len(rule.APIGroups)+len(rule.Resources)+len(rule.ResourceNames) > 0,
			at.Child("nonResourceURLs"), rule.NonResourceURLs, "rules cannot apply to both regular resources and non-resource URLs")
	}
}

func (c *checker) binding(role rbacv1.RoleRef, subjects []rbacv1.Subject, isNamespaced bool) {
	c.oneOf(role.APIGroup, field.NewPath("roleRef", "apiGroup"), rbacv1.GroupName)
	if !isNamespaced || role.Kind != "Role" {
		c.oneOf(role.Kind, field.NewPath("roleRef", "kind"), "ClusterRole")
	}
	for i, subject := range subjects {
		at := field.NewPath("subjects").Index(i)
		if subject.Kind != rbacv1.ServiceAccountKind {
			c.oneOf(subject.APIGroup, at.Child("apiGroup"), rbacv1.GroupName)
			continue
		}
		c.oneOf(subject.APIGroup, at.Child("apiGroup"), "")
		c.text(subject.Name, at.Child("name"), validation.IsDNS1123Subdomain)
		c.requireIf(!isNamespaced && subject.Namespace == "", at.Child("namespace"), "")
	}
}
