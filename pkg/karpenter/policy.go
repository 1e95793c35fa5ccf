package karpenter

import (
	"strconv"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/marks"
)

// Guard is an admission policy and the binding that enforces it.
// The server's defaults are spelled out, so their specs can be compared with stored ones.
type Guard struct {
	Policy  *admissionv1.ValidatingAdmissionPolicy
	Binding *admissionv1.ValidatingAdmissionPolicyBinding
}

// Guards returns the policies that send users to OpenshiftNodePool. They refuse anyone but the user
// named controller to create a NodePool, or to delete, scale, disown or change the spec of a rendered
// one. The garbage collector may delete and orphan, and HyperShift may delete, as it must to tear down
// a hosted cluster. NodePools with no OpenshiftNodePool are left alone, and so is one that Velero restores.
func Guards(controller string) []Guard {
	const (
		isOwner = `o.kind == '` + kinds.OpenshiftNodePool + `' && o.apiVersion.startsWith('` + karpenterv1beta1.GroupName + `/') && o.?controller.orValue(false)`
		edited  = `request.operation == 'UPDATE' && size(variables.owners) > 0`
	)

	main := guard("karpenter", controller, "nodepools", admissionv1.Create, admissionv1.Update, admissionv1.Delete)
	main.Policy.Spec.Variables = []admissionv1.Variable{
		{Name: "owners", Expression: `oldObject == null ? [] : oldObject.metadata.?ownerReferences.orValue([]).filter(o, ` + isOwner + `)`},
		// Its name depends on whether kube-controller-manager gives each controller a service account.
		{
			Name:       "collector",
			Expression: `request.userInfo.username in ['system:serviceaccount:kube-system:generic-garbage-collector', 'system:kube-controller-manager']`,
		},
	}
	main.Policy.Spec.Validations = []admissionv1.Validation{
		refuse(`request.operation == 'CREATE' && !object.metadata.?labels[?'`+marks.LabelRestored+`'].hasValue()`, "NodePools are rendered: create an OpenshiftNodePool instead"),
		refuse(
			`request.operation == 'DELETE' && size(variables.owners) > 0 && !variables.collector && request.userInfo.username != 'system:hosted-cluster-config'`,
			"this NodePool is rendered: delete the OpenshiftNodePool of the same name instead",
		),
		refuse(edited+` && object.spec != oldObject.spec`, "this NodePool is rendered: edit the OpenshiftNodePool of the same name instead"),
		refuse(edited+` && !variables.collector && !object.metadata.?ownerReferences.orValue([]).exists(o, `+isOwner+
			` && o.uid == variables.owners[0].uid && o.name == variables.owners[0].name && o.apiVersion == variables.owners[0].apiVersion)`,
			"this NodePool is rendered: to release it, delete its OpenshiftNodePool with --cascade=orphan"),
	}

	// A Scale has no owner, so every NodePool is a parameter and the one being scaled is picked by name.
	scale := guard("karpenter-scale", controller, "nodepools/scale", admissionv1.Update)
	scale.Policy.Spec.ParamKind = &admissionv1.ParamKind{APIVersion: groupVersion.String(), Kind: nodePoolKind}
	scale.Policy.Spec.Validations = []admissionv1.Validation{refuse(
		`params.metadata.name == request.name && params.metadata.?ownerReferences.orValue([]).exists(o, `+isOwner+`)`,
		"this NodePool is rendered: scale the OpenshiftNodePool of the same name instead")}
	scale.Binding.Spec.ParamRef = &admissionv1.ParamRef{
		Selector:                &metav1.LabelSelector{},
		ParameterNotFoundAction: new(admissionv1.AllowAction),
	}

	return []Guard{main, scale}
}

func guard(prefix, controller, resource string, operations ...admissionv1.OperationType) Guard {
	policy := &admissionv1.ValidatingAdmissionPolicy{
		ObjectMeta: metav1.ObjectMeta{Name: prefix + ".nodepool.hypershift.io"},
		Spec: admissionv1.ValidatingAdmissionPolicySpec{
			FailurePolicy: new(admissionv1.Fail),
			MatchConditions: []admissionv1.MatchCondition{
				{Name: "not-the-controller", Expression: "request.userInfo.username != " + strconv.Quote(controller)},
			},
			MatchConstraints: &admissionv1.MatchResources{
				MatchPolicy:       new(admissionv1.Equivalent),
				NamespaceSelector: &metav1.LabelSelector{},
				ObjectSelector:    &metav1.LabelSelector{},
				ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: admissionv1.RuleWithOperations{
					Operations: operations,
					Rule: admissionv1.Rule{
						APIGroups: []string{groupVersion.Group}, APIVersions: []string{groupVersion.Version},
						Resources: []string{resource}, Scope: new(admissionv1.AllScopes),
					},
				}}},
			},
		},
	}
	binding := &admissionv1.ValidatingAdmissionPolicyBinding{
		ObjectMeta: metav1.ObjectMeta{Name: prefix + "-binding.nodepool.hypershift.io"},
		Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
			PolicyName:        policy.Name,
			ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
		},
	}
	policy.SetGroupVersionKind(admissionv1.SchemeGroupVersion.WithKind("ValidatingAdmissionPolicy"))
	binding.SetGroupVersionKind(admissionv1.SchemeGroupVersion.WithKind("ValidatingAdmissionPolicyBinding"))
	return Guard{policy, binding}
}

func refuse(when, message string) admissionv1.Validation {
	return admissionv1.Validation{Expression: "!(" + when + ")", Message: message, Reason: new(metav1.StatusReasonForbidden)}
}
