package builtin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/registry/generic/registry"
	"k8s.io/apiserver/pkg/registry/rest"

	"github.com/ironpool-dev/ironpool/internal/server/access"
	"github.com/ironpool-dev/ironpool/internal/server/memstore"
	"github.com/ironpool-dev/ironpool/internal/server/rules"
)

// tokens gives out a service account's tokens.
type tokens struct{ accounts *registry.Store }

func (tokens) New() runtime.Object { return &authenticationv1.TokenRequest{} }

func (tokens) Destroy() {}

// PreserveRequestObjectMetaSystemFieldsOnSubresourceCreate keeps the UID that is posted, which is a precondition.
func (tokens) PreserveRequestObjectMetaSystemFieldsOnSubresourceCreate() bool { return true }

func (t tokens) Create(
	ctx context.Context,
	name string,
	object runtime.Object,
	admit rest.ValidateObjectFunc,
	_ *metav1.CreateOptions,
) (runtime.Object, error) {
	account, err := t.accounts.Get(ctx, name, &metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	asked := object.(*authenticationv1.TokenRequest)
	or(&asked.Name, name)
	if err := admitNamed(ctx, name, asked, admit); err != nil {
		return nil, err
	}
	orNew(&asked.Spec.ExpirationSeconds, 3600)
	asked.Spec.Audiences = orOwnAudience(asked.Spec.Audiences)
	if faults := rules.CheckNew(asked); len(faults) > 0 {
		return nil, apierrors.NewInvalid(authenticationv1.SchemeGroupVersion.WithKind("TokenRequest").GroupKind(), "", faults)
	}
	owner := memstore.NewRecord(corev1.Resource("serviceaccounts"), account.(metav1.Object), nil).Identity
	if cmp.Or(asked.UID, owner.UID) != owner.UID {
		return nil, apierrors.NewConflict(owner.Resource, name, fmt.Errorf("the UID in the token request (%s) does not match the UID of the service account (%s)", asked.UID, owner.UID))
	}
	bound, err := boundObject(memstore.From(ctx), owner, asked.Spec.BoundObjectRef)
	if err != nil {
		return nil, err
	}
	expiry := time.Now().Add(time.Duration(*asked.Spec.ExpirationSeconds) * time.Second)
	asked.Status.Token = access.From(ctx).Issue(access.Token{Account: owner, Bound: bound, Audiences: asked.Spec.Audiences, Expiry: expiry})
	asked.Status.ExpirationTimestamp = metav1.NewTime(expiry)
	return asked, nil
}

// boundObject returns what a token is to end with, or nil.
func boundObject(store *memstore.Store, account memstore.Identity, reference *authenticationv1.BoundObjectReference) (*memstore.Identity, error) {
	if reference == nil {
		return nil, nil
	}
	kind := schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind)
	if kind.Group != "" || !slices.Contains([]string{"Pod", "Secret", "Node"}, kind.Kind) {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("cannot bind token to object of type %s", kind))
	}
	resource, namespace := corev1.Resource(strings.ToLower(kind.Kind)+"s"), account.Namespace
	if kind.Kind == "Node" {
		namespace = ""
	}
	record := store.Get(memstore.Key(resource, namespace, reference.Name))
	switch {
	case record == nil:
		return nil, apierrors.NewNotFound(resource, reference.Name)
	case kind.Kind == "Pod" && memstore.Read[corev1.Pod](record).Spec.ServiceAccountName != account.Name:
		return nil, apierrors.NewBadRequest(fmt.Sprintf("cannot bind token for serviceaccount %q to pod running with different serviceaccount name.", account.Name))
	case cmp.Or(reference.UID, record.UID) != record.UID:
		return nil, apierrors.NewConflict(resource, reference.Name,
			fmt.Errorf("the UID in the bound object reference (%s) does not match the UID in record. The object might have been deleted and then recreated", reference.UID))
	}
	return &record.Identity, nil
}
