package access

import (
	"cmp"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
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

// rulesOf says false for a role that does not exist, which grants nothing.
func (c *Control) rulesOf(r role) (rules []rbacv1.PolicyRule, exists bool) {
	resource := "roles"
	if r.namespace == "" {
		resource = "clusterroles"
	}
	record := c.store.Get(memstore.Key(rbacv1.Resource(resource), r.namespace, r.name))
	if record == nil {
		return nil, false
	}
	// A Role is encoded as a ClusterRole with no aggregation is.
	var stored rbacv1.ClusterRole
	utilruntime.Must(stored.Unmarshal(record.Data))
	return stored.Rules, true
}

// bindings returns those of both kinds, which are encoded alike. A ClusterRoleBinding has no namespace.
func (c *Control) bindings() []rbacv1.RoleBinding {
	records := append(c.store.All(rbacv1.Resource("clusterrolebindings")), c.store.All(rbacv1.Resource("rolebindings"))...)
	all := make([]rbacv1.RoleBinding, len(records))
	for i, record := range records {
		utilruntime.Must(all[i].Unmarshal(record.Data))
	}
	return all
}

// rolesOf returns the roles that a user has in a namespace, or outside any if that is "".
func (c *Control) rolesOf(who user.Info, namespace string) (roles []role) {
	for _, binding := range c.bindings() {
		isUser := func(subject rbacv1.Subject) bool { return names(subject, binding.Namespace, who) }
		if (binding.Namespace == "" || binding.Namespace == namespace) && slices.ContainsFunc(binding.Subjects, isUser) {
			roles = append(roles, roleOf(binding.RoleRef, binding.Namespace))
		}
	}
	return roles
}

func names(subject rbacv1.Subject, namespace string, who user.Info) bool {
	switch subject.Kind {
	case rbacv1.GroupKind:
		return slices.Contains(who.GetGroups(), subject.Name)
	case rbacv1.ServiceAccountKind:
		return serviceaccount.MatchesUsername(cmp.Or(subject.Namespace, namespace), subject.Name, who.GetName())
	default:
		return subject.Name == who.GetName()
	}
}
