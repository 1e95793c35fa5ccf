package access

import (
	"maps"
	"path"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	rbacvalidation "k8s.io/component-helpers/auth/rbac/validation"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

// Right is one verb on one resource or path.
type Right struct {
	// Holder is the user who was denied it, or the role that grants it.
	Holder string
	Verb   string
	// Resource may have a subresource, as in "pods/status". For a request that is of no resource, it is the path.
	Group, Resource string
	Namespace, Name string
}

func rightOf(asked authorizer.Attributes) Right {
	right := Right{Holder: asked.GetUser().GetName(), Verb: asked.GetVerb(), Resource: asked.GetPath()}
	if asked.IsResourceRequest() {
		right.Group, right.Resource = asked.GetAPIGroup(), path.Join(asked.GetResource(), asked.GetSubresource())
		right.Namespace, right.Name = asked.GetNamespace(), asked.GetName()
	}
	return right
}

// rule is the least that gives the right.
func (r Right) rule() rbacv1.PolicyRule {
	if strings.HasPrefix(r.Resource, "/") {
		return rbacv1.PolicyRule{Verbs: []string{r.Verb}, NonResourceURLs: []string{r.Resource}}
	}
	rule := rbacv1.PolicyRule{Verbs: []string{r.Verb}, APIGroups: []string{r.Group}, Resources: []string{r.Resource}}
	if r.Name != "" {
		rule.ResourceNames = []string{r.Name}
	}
	return rule
}

// rightsIn takes a rule apart.
func rightsIn(rule rbacv1.PolicyRule) (rights []Right) {
	for _, part := range rbacvalidation.BreakdownRule(rule) {
		rights = append(rights, Right{
			Verb:     part.Verbs[0],
			Group:    strings.Join(part.APIGroups, ""),
			Resource: strings.Join(append(part.Resources, part.NonResourceURLs...), ""),
			Name:     strings.Join(part.ResourceNames, ""),
		})
	}
	return rights
}

func (c *Control) record(right Right, allowing []role) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(allowing) == 0 {
		c.denied.Insert(right)
	}
	for _, held := range allowing {
		if c.used[held] == nil {
			c.used[held] = sets.New[Right]()
		}
		c.used[held].Insert(right)
	}
}

// Denied returns each right that a request has lacked.
func (c *Control) Denied() []Right {
	c.mu.Lock()
	defer c.mu.Unlock()
	return sorted(c.denied)
}

// Unused returns each right of a bound role that has allowed no request. It leaves out the roles that a cluster starts with.
func (c *Control) Unused() []Right {
	unused := sets.New[Right]()
	for _, record := range slices.Concat(c.store.All(clusterRoleBindings), c.store.All(rbacv1.Resource("rolebindings"))) {
		binding := memstore.Read[rbacv1.RoleBinding](record)
		bound := roleOf(binding.RoleRef, binding.Namespace)
		rules, _ := c.grants.rulesOf(bound)
		for _, rule := range rules {
			for _, right := range rightsIn(rule) {
				if binding.Labels[labelInitial] == "" && !c.wasUsed(bound, right) {
					right.Holder = bound.String()
					unused.Insert(right)
				}
			}
		}
	}
	return sorted(unused)
}

func (c *Control) wasUsed(held role, right Right) bool {
	granted := right.rule()
	if right.Verb == "list" {
		// An informer fills from a watch where it can, and lists on a server where it cannot.
		granted.Verbs = []string{"list", "watch"}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for request := range c.used[held] {
		if covers([]rbacv1.PolicyRule{granted}, request.rule()) {
			return true
		}
	}
	return false
}

func sorted(rights sets.Set[Right]) []Right {
	return slices.SortedFunc(maps.Keys(rights), func(a, b Right) int {
		return slices.Compare(
			[]string{a.Holder, a.Group, a.Resource, a.Verb, a.Namespace, a.Name},
			[]string{b.Holder, b.Group, b.Resource, b.Verb, b.Namespace, b.Name})
	})
}
