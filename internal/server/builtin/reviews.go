package builtin

import (
	"context"
	"crypto/rand"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/generic/registry"
	"k8s.io/apiserver/pkg/registry/rest"
)

// reviews answers the kinds that are questions. There is no RBAC, so everything is allowed.
type reviews struct{ resource *Resource }

func (r reviews) New() runtime.Object { return r.resource.newObject() }

func (reviews) Destroy() {}

func (reviews) Create(
	ctx context.Context,
	object runtime.Object,
	admit rest.ValidateObjectFunc,
	options *metav1.CreateOptions,
) (runtime.Object, error) {
	switch review := object.(type) {
	case *corev1.Binding:
		pods, err := storeOf(corev1.SchemeGroupVersion.WithResource("pods"), "binding")
		if err != nil {
			return nil, err
		}
		return pods.(bindings).Create(ctx, review.Name, review, admit, options)
	case *authenticationv1.SelfSubjectReview:
		if user, known := request.UserFrom(ctx); known {
			review.Status.UserInfo = authenticationv1.UserInfo{Username: user.GetName(), UID: user.GetUID(), Groups: user.GetGroups()}
		}
	case *authenticationv1.TokenReview:
		review.Status = authenticationv1.TokenReviewStatus{Error: "a fake cluster authenticates no token"}
	case *authorizationv1.SelfSubjectRulesReview:
		all := []string{"*"}
		review.Status.ResourceRules = []authorizationv1.ResourceRule{{Verbs: all, APIGroups: all, Resources: all}}
		review.Status.NonResourceRules = []authorizationv1.NonResourceRule{{Verbs: all, NonResourceURLs: all}}
	case *authorizationv1.SubjectAccessReview, *authorizationv1.SelfSubjectAccessReview, *authorizationv1.LocalSubjectAccessReview:
		fieldOf(review, "Status", "Allowed").SetBool(true)
	}
	return object, nil
}

// tokens gives out a service account's tokens, which are random and open nothing.
type tokens struct{ accounts *registry.Store }

func (tokens) New() runtime.Object { return &authenticationv1.TokenRequest{} }

func (tokens) Destroy() {}

func (t tokens) Create(
	ctx context.Context,
	name string,
	object runtime.Object,
	admit rest.ValidateObjectFunc,
	_ *metav1.CreateOptions,
) (runtime.Object, error) {
	if _, err := t.accounts.Get(ctx, name, &metav1.GetOptions{}); err != nil {
		return nil, err
	}
	asked := object.(*authenticationv1.TokenRequest)
	or(&asked.Name, name)
	if err := admitNamed(ctx, name, asked, admit); err != nil {
		return nil, err
	}
	orNew(&asked.Spec.ExpirationSeconds, 3600)
	lifetime := time.Duration(*asked.Spec.ExpirationSeconds) * time.Second
	asked.Status = authenticationv1.TokenRequestStatus{Token: rand.Text(), ExpirationTimestamp: metav1.NewTime(time.Now().Add(lifetime))}
	return asked, nil
}
