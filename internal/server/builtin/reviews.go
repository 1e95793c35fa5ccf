package builtin

import (
	"cmp"
	"context"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"

	"github.com/ironpool-dev/ironpool/internal/server/access"
)

// reviews answers the kinds that are questions.
type reviews struct{ resource *Resource }

func (r reviews) New() runtime.Object { return r.resource.newObject() }

func (reviews) Destroy() {}

func (reviews) Create(
	ctx context.Context,
	object runtime.Object,
	admit rest.ValidateObjectFunc,
	options *metav1.CreateOptions,
) (runtime.Object, error) {
	control := access.From(ctx)
	caller, _ := request.UserFrom(ctx)
	switch review := object.(type) {
	case *corev1.Binding:
		pods, err := storeOf(corev1.SchemeGroupVersion.WithResource("pods"), "binding")
		if err != nil {
			return nil, err
		}
		return pods.(bindings).Create(ctx, review.Name, review, admit, options)
	case *authenticationv1.SelfSubjectReview:
		review.Status.UserInfo = userInfoOf(caller)
	case *authenticationv1.TokenReview:
		review.Status = authenticationv1.TokenReviewStatus{Error: "invalid bearer token"}
		if who, audiences := control.Review(review.Spec.Token, orOwnAudience(review.Spec.Audiences)); who != nil {
			review.Status = authenticationv1.TokenReviewStatus{Authenticated: true, User: userInfoOf(who), Audiences: audiences}
		}
	case *authorizationv1.SelfSubjectRulesReview:
		review.Status = rulesStatus(control.Rules(caller, review.Spec.Namespace))
	case *authorizationv1.SelfSubjectAccessReview:
		review.Status.Allowed = control.Allows(question(caller, review.Spec.ResourceAttributes, review.Spec.NonResourceAttributes))
	case *authorizationv1.SubjectAccessReview:
		review.Status.Allowed = control.Allows(questionAbout(review.Spec))
	case *authorizationv1.LocalSubjectAccessReview:
		review.Status.Allowed = control.Allows(questionAbout(review.Spec))
	}
	return object, nil
}

func userInfoOf(who user.Info) authenticationv1.UserInfo {
	return authenticationv1.UserInfo{Username: who.GetName(), UID: who.GetUID(), Groups: who.GetGroups()}
}

func orOwnAudience(audiences []string) []string {
	if len(audiences) == 0 {
		return []string{access.Audience}
	}
	return audiences
}

func questionAbout(spec authorizationv1.SubjectAccessReviewSpec) authorizer.Attributes {
	return question(&user.DefaultInfo{Name: spec.User, Groups: spec.Groups}, spec.ResourceAttributes, spec.NonResourceAttributes)
}

func question(who user.Info, resource *authorizationv1.ResourceAttributes, other *authorizationv1.NonResourceAttributes) authorizer.Attributes {
	if resource == nil {
		other = cmp.Or(other, &authorizationv1.NonResourceAttributes{})
		return authorizer.AttributesRecord{User: who, Verb: other.Verb, Path: other.Path}
	}
	return authorizer.AttributesRecord{
		User: who, ResourceRequest: true, Verb: resource.Verb, Namespace: resource.Namespace, Name: resource.Name,
		APIGroup: resource.Group, Resource: resource.Resource, Subresource: resource.Subresource,
	}
}

func rulesStatus(rules []rbacv1.PolicyRule) (status authorizationv1.SubjectRulesReviewStatus) {
	for _, rule := range rules {
		if len(rule.NonResourceURLs) > 0 {
			status.NonResourceRules = append(status.NonResourceRules, authorizationv1.NonResourceRule{Verbs: rule.Verbs, NonResourceURLs: rule.NonResourceURLs})
			continue
		}
		status.ResourceRules = append(status.ResourceRules, authorizationv1.ResourceRule{
			Verbs: rule.Verbs, APIGroups: rule.APIGroups, Resources: rule.Resources, ResourceNames: rule.ResourceNames,
		})
	}
	return status
}
