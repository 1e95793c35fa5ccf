package access

import (
	"fmt"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
)

// CheckEscalation refuses a role or a binding that grants what its writer does not hold, unless they may escalate or bind.
func (c *Control) CheckEscalation(write admission.Attributes) error {
	if write.GetResource().Group != rbacv1.GroupName || IsUnlimited(write.GetUserInfo()) || changesOnlyOwnership(write) {
		return nil
	}
	written := role{namespace: write.GetNamespace(), name: write.GetName()}
	switch object := write.GetObject().(type) {
	case *rbacv1.Role:
		return c.checkGrant(write, "escalate", written, object.Rules)
	case *rbacv1.ClusterRole:
		if object.AggregationRule != nil {
			return c.checkGrant(write, "escalate", written, everything()) // It can gather any rule.
		}
		return c.checkGrant(write, "escalate", written, object.Rules)
	case *rbacv1.RoleBinding:
		return c.checkBinding(write, object.RoleRef)
	case *rbacv1.ClusterRoleBinding:
		return c.checkBinding(write, object.RoleRef)
	}
	return nil
}

// changesOnlyOwnership is true of the updates that a garbage collector makes, which anyone who may update can make too.
func changesOnlyOwnership(write admission.Attributes) bool {
	if write.GetOperation() != admission.Update {
		return false
	}
	essence := func(object runtime.Object) runtime.Object {
		object = object.DeepCopyObject()
		object.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
		metadata := object.(metav1.Object)
		metadata.SetOwnerReferences(nil)
		metadata.SetFinalizers(nil)
		metadata.SetManagedFields(nil)
		return object
	}
	return equality.Semantic.DeepEqual(essence(write.GetObject()), essence(write.GetOldObject()))
}

func (c *Control) checkBinding(write admission.Attributes, reference rbacv1.RoleRef) error {
	bound := roleOf(reference, write.GetNamespace())
	rules, exists := c.grants.rulesOf(bound)
	if exists {
		return c.checkGrant(write, "bind", bound, rules)
	}
	if c.isExempt(write, "bind", bound) {
		return nil
	}
	return apierrors.NewNotFound(write.GetResource().GroupResource(), reference.Name)
}

func (c *Control) isExempt(write admission.Attributes, verb string, granted role) bool {
	right := Right{Verb: verb, Group: rbacv1.GroupName, Resource: "roles", Namespace: write.GetNamespace(), Name: granted.name}
	if granted.namespace == "" {
		right.Resource = "clusterroles"
	}
	// Most writers lack this right and need none, so it is not recorded as denied.
	return c.Has(write.GetUserInfo(), right) && c.Needs(write.GetUserInfo(), right)
}

func (c *Control) checkGrant(write admission.Attributes, verb string, granted role, rules []rbacv1.PolicyRule) error {
	if c.isExempt(write, verb, granted) {
		return nil
	}
	who := write.GetUserInfo()
	var missing []string
	for _, rule := range rules {
		for _, right := range rightsIn(rule) {
			right.Namespace = write.GetNamespace()
			if !c.Needs(who, right) {
				missing = append(missing, fmt.Sprintf("{APIGroups:[%q], Resources:[%q], Verbs:[%q]}", right.Group, right.Resource, right.Verb))
			}
		}
	}
	if len(missing) == 0 {
		return nil
	}
	return apierrors.NewForbidden(write.GetResource().GroupResource(), write.GetName(), fmt.Errorf(
		"user %q (groups=%q) is attempting to grant RBAC permissions not currently held:\n%s", who.GetName(), who.GetGroups(), strings.Join(missing, "\n")))
}
