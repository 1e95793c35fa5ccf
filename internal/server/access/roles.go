package access

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

// role names a Role, or a ClusterRole if it has no namespace.
type role struct{ namespace, name string }

func (r role) String() string {
	if r.namespace == "" {
		return "ClusterRole " + r.name
	}
	return "Role " + r.namespace + "/" + r.name
}

func roleOf(reference rbacv1.RoleRef, namespace string) role {
	if reference.Kind == "ClusterRole" {
		return role{name: reference.Name}
	}
	return role{namespace: namespace, name: reference.Name}
}

// grantee is a user or a group, in the namespace of a binding. That of a ClusterRoleBinding is "".
type grantee struct{ kind, name, namespace string }

// grants is an index of the store's roles and bindings, so that a request costs no more among many.
type grants struct {
	mu    sync.RWMutex
	rules map[role][]rbacv1.PolicyRule
	// bound counts the bindings that give a grantee each role.
	bound map[grantee]map[role]int
}

func followGrants(store *memstore.Store) *grants {
	g := &grants{rules: map[role][]rbacv1.PolicyRule{}, bound: map[grantee]map[role]int{}}
	store.Follow(g.apply)
	return g
}

// apply leans on a Role being encoded as a ClusterRole is, and a ClusterRoleBinding as a RoleBinding is.
func (g *grants) apply(change memstore.Change) {
	changed := change.Identity()
	if changed.Resource.Group != rbacv1.GroupName {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	switch name := (role{changed.Namespace, changed.Name}); {
	case strings.HasSuffix(changed.Resource.Resource, "bindings"):
		g.count(memstore.Read[rbacv1.RoleBinding](change.Old), -1)
		g.count(memstore.Read[rbacv1.RoleBinding](change.Current), 1)
	case change.Current == nil:
		delete(g.rules, name)
	default:
		g.rules[name] = memstore.Read[rbacv1.ClusterRole](change.Current).Rules
	}
}

func (g *grants) count(binding *rbacv1.RoleBinding, by int) {
	if binding == nil {
		return
	}
	given := roleOf(binding.RoleRef, binding.Namespace)
	for _, subject := range binding.Subjects {
		to := grantee{subject.Kind, subject.Name, binding.Namespace}
		if subject.Kind == rbacv1.ServiceAccountKind {
			to.kind, to.name = rbacv1.UserKind, serviceaccount.MakeUsername(cmp.Or(subject.Namespace, binding.Namespace), subject.Name)
		}
		if g.bound[to] == nil {
			g.bound[to] = map[role]int{}
		}
		if g.bound[to][given] += by; g.bound[to][given] == 0 {
			delete(g.bound[to], given)
		}
		if len(g.bound[to]) == 0 {
			delete(g.bound, to)
		}
	}
}

// rulesOf says false for a role that does not exist, which grants nothing.
func (g *grants) rulesOf(r role) (rules []rbacv1.PolicyRule, exists bool) {
	g.mu.RLock()
	defer g.mu.RUnlock()
	rules, exists = g.rules[r]
	return rules, exists
}

// rolesOf returns the roles that a user has in a namespace, or outside any if that is "".
func (g *grants) rolesOf(who user.Info, namespace string) (roles []role) {
	g.mu.RLock()
	defer g.mu.RUnlock()
	for _, scope := range slices.Compact([]string{"", namespace}) {
		roles = slices.AppendSeq(roles, maps.Keys(g.bound[grantee{rbacv1.UserKind, who.GetName(), scope}]))
		for _, group := range who.GetGroups() {
			roles = slices.AppendSeq(roles, maps.Keys(g.bound[grantee{rbacv1.GroupKind, group, scope}]))
		}
	}
	slices.SortFunc(roles, func(a, b role) int {
		return cmp.Or(strings.Compare(a.namespace, b.namespace), strings.Compare(a.name, b.name))
	})
	return slices.Compact(roles)
}
