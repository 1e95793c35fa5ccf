package access

import (
	"maps"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

// Aggregate gives each ClusterRole that has an aggregation rule the rules of those that it selects, and returns those that have changed.
func Aggregate(all []*rbacv1.ClusterRole) (changed []*rbacv1.ClusterRole) {
	// One role may gather another that gathers, so this goes on until nothing changes.
	for isSettled := false; !isSettled; {
		isSettled = true
		for _, role := range all {
			if role.AggregationRule == nil {
				continue
			}
			rules := gathered(role, all)
			if equality.Semantic.DeepEqual(rules, role.Rules) {
				continue
			}
			role.Rules, isSettled = rules, false
			if !slices.Contains(changed, role) {
				changed = append(changed, role)
			}
		}
	}
	return changed
}

// gathered sorts the rules, so that roles which gather each other come to rest.
func gathered(role *rbacv1.ClusterRole, all []*rbacv1.ClusterRole) (rules []rbacv1.PolicyRule) {
	byText := map[string]rbacv1.PolicyRule{}
	for _, wanted := range role.AggregationRule.ClusterRoleSelectors {
		selector, err := metav1.LabelSelectorAsSelector(&wanted)
		utilruntime.Must(err) // It was checked before it was stored.
		for _, other := range all {
			if other.Name == role.Name || !selector.Matches(labels.Set(other.Labels)) {
				continue
			}
			for _, rule := range other.Rules {
				byText[rule.String()] = rule
			}
		}
	}
	for _, text := range slices.Sorted(maps.Keys(byText)) {
		rules = append(rules, byText[text])
	}
	return rules
}
