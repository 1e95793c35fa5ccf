package access

import (
	"strings"
	"sync"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apiserver/pkg/authentication/user"
	registryrest "k8s.io/apiserver/pkg/registry/rest"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

// labelInitial marks the roles and bindings that a cluster starts with.
const labelInitial = "kubernetes.io/bootstrapping"

func grant(verbs, group, resources string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{Verbs: strings.Fields(verbs), APIGroups: []string{group}, Resources: strings.Fields(resources)}
}

func everything() []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{grant("*", "*", "*"), {Verbs: []string{"*"}, NonResourceURLs: []string{"*"}}}
}

var (
	// ClusterRoles is their resource.
	ClusterRoles        = rbacv1.Resource("clusterroles")
	clusterRoleBindings = rbacv1.Resource("clusterrolebindings")
)

// Initial returns those of a cluster's own roles that an operator's manifests may name, and the bindings that let anyone discover the API.
var Initial = sync.OnceValue(func() (records []*memstore.Record) {
	add := func(resource schema.GroupResource, object metav1.Object, encode func() ([]byte, error)) {
		registryrest.FillObjectMetaSystemFields(object)
		data, err := encode()
		utilruntime.Must(err) // These are constants.
		records = append(records, memstore.NewRecord(resource, object, data))
	}
	roles, bindings := initial()
	Aggregate(roles)
	for _, role := range roles {
		add(ClusterRoles, role, role.Marshal)
	}
	for _, binding := range bindings {
		add(clusterRoleBindings, binding, binding.Marshal)
	}
	return records
})

func initial() (roles []*rbacv1.ClusterRole, bindings []*rbacv1.ClusterRoleBinding) {
	named := func(name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Name: name, Labels: map[string]string{labelInitial: "rbac-defaults"}}
	}
	add := func(name string, rules ...rbacv1.PolicyRule) *rbacv1.ClusterRole {
		roles = append(roles, &rbacv1.ClusterRole{ObjectMeta: named(name), Rules: rules})
		return roles[len(roles)-1]
	}
	add("cluster-admin", everything()...)
	add("system:auth-delegator",
		grant("create", "authentication.k8s.io", "tokenreviews"), grant("create", "authorization.k8s.io", "subjectaccessreviews"))
	add("system:basic-user",
		grant("create", "authentication.k8s.io", "selfsubjectreviews"),
		grant("create", "authorization.k8s.io", "selfsubjectaccessreviews selfsubjectrulesreviews"))
	add("system:discovery", rbacv1.PolicyRule{
		Verbs:           []string{"get"},
		NonResourceURLs: strings.Fields("/api /api/* /apis /apis/* /healthz /livez /readyz /openapi /openapi/* /version /version/"),
	})
	for _, name := range []string{"system:basic-user", "system:discovery"} {
		bindings = append(bindings, &rbacv1.ClusterRoleBinding{
			ObjectMeta: named(name),
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: name},
			Subjects:   []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.GroupKind, Name: user.AllAuthenticated}},
		})
	}

	// Each of these gathers the one before it, and any role with its label.
	const gatheredBy = "rbac.authorization.k8s.io/aggregate-to-"
	var lesser *rbacv1.ClusterRole
	for _, name := range []string{"view", "edit", "admin"} {
		add("system:aggregate-to-"+name, userRules(name)...).Labels[gatheredBy+name] = "true"
		if lesser != nil {
			lesser.Labels[gatheredBy+name] = "true"
		}
		lesser = add(name)
		selector := metav1.LabelSelector{MatchLabels: map[string]string{gatheredBy + name: "true"}}
		lesser.AggregationRule = &rbacv1.AggregationRule{ClusterRoleSelectors: []metav1.LabelSelector{selector}}
	}
	return roles, bindings
}

// userRules returns what view, edit or admin adds to the role before it.
func userRules(name string) []rbacv1.PolicyRule {
	const read, write = "get list watch", "create delete deletecollection patch update"
	everyday := func(verbs string) []rbacv1.PolicyRule {
		return []rbacv1.PolicyRule{
			grant(verbs, "", "configmaps events persistentvolumeclaims pods replicationcontrollers replicationcontrollers/scale serviceaccounts services"),
			grant(verbs, "apps", "daemonsets deployments deployments/scale replicasets replicasets/scale statefulsets statefulsets/scale"),
			grant(verbs, "autoscaling", "horizontalpodautoscalers"),
			grant(verbs, "batch", "cronjobs jobs"),
			grant(verbs, "events.k8s.io", "events"),
			grant(verbs, "networking.k8s.io", "ingresses networkpolicies"),
			grant(verbs, "policy", "poddisruptionbudgets"),
		}
	}
	switch name {
	case "view":
		return append(everyday(read),
			grant(read, "", "endpoints limitranges namespaces resourcequotas pods/log pods/status persistentvolumeclaims/status services/status"),
			grant(read, "apps", "controllerrevisions daemonsets/status deployments/status replicasets/status statefulsets/status"),
			grant(read, "batch", "cronjobs/status jobs/status"),
			grant(read, "discovery.k8s.io", "endpointslices"))
	case "edit":
		return append(everyday(write),
			grant(read+" "+write, "", "secrets"),
			grant(read+" "+write, "coordination.k8s.io", "leases"),
			grant("create", "", "pods/eviction serviceaccounts/token"),
			grant("impersonate", "", "serviceaccounts"))
	default:
		return []rbacv1.PolicyRule{
			grant(read+" "+write, rbacv1.GroupName, "rolebindings roles"),
			grant("create", "authorization.k8s.io", "localsubjectaccessreviews"),
		}
	}
}
