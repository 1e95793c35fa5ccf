package plugins

import (
	"crypto/x509"
	"encoding/pem"
	"path"
	"slices"
	"strings"

	certificatesv1 "k8s.io/api/certificates/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/utils/ptr"

	"github.com/ironpool-dev/ironpool/internal/server/access"
)

// checkOwners is OwnerReferencesPermissionEnforcement, which OpenShift has on. To change an object's owners is to be
// able to delete it, and to block an owner's deletion is to put a finalizer on that owner.
func (w write) checkOwners() error {
	object, isObject := w.GetObject().(metav1.Object)
	isPodStatus := w.GetResource().Resource == "pods" && w.GetSubresource() == "status"
	if !isObject || isPodStatus || access.IsUnlimited(w.GetUserInfo()) {
		return nil
	}
	var before []metav1.OwnerReference
	if old, isUpdate := w.GetOldObject().(metav1.Object); isUpdate {
		before = old.GetOwnerReferences()
	}
	if equality.Semantic.DeepEqual(object.GetOwnerReferences(), before) {
		return nil
	}
	deletion := access.Right{
		Verb: "delete", Group: w.GetResource().Group, Resource: path.Join(w.GetResource().Resource, w.GetSubresource()), Namespace: w.GetNamespace(), Name: w.GetName(),
	}
	if w.GetOperation() != admission.Create && !w.may(deletion) {
		return w.forbid("cannot set an ownerRef on a resource you can't delete")
	}
	for _, owner := range object.GetOwnerReferences() {
		blocks := func(other metav1.OwnerReference) bool {
			return other.UID == owner.UID && ptr.Deref(other.BlockOwnerDeletion, false)
		}
		if !blocks(owner) || slices.ContainsFunc(before, blocks) {
			continue
		}
		if err := w.checkFinalizersOf(owner); err != nil {
			return err
		}
	}
	return nil
}

func (w write) checkFinalizersOf(owner metav1.OwnerReference) error {
	mapping, err := w.kinds.Mapping(schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind))
	if err != nil {
		return w.forbid("cannot set blockOwnerDeletion in this case because cannot find RESTMapping for APIVersion %s Kind %s: %w", owner.APIVersion, owner.Kind, err)
	}
	right := access.Right{Verb: "update", Group: mapping.Resource.Group, Resource: mapping.Resource.Resource + "/finalizers", Name: owner.Name}
	if mapping.Scope.Name() == meta.RESTScopeNameNamespace {
		right.Namespace = w.GetNamespace()
	}
	if !w.may(right) {
		return w.forbid("cannot set blockOwnerDeletion if an ownerReference refers to a resource you can't set finalizers on")
	}
	return nil
}

// checkSigning has the three plugins for certificate requests: for their subject, their approval and their signing.
func (w write) checkSigning() error {
	request, isRequest := w.GetObject().(*certificatesv1.CertificateSigningRequest)
	if !isRequest {
		return nil
	}
	old, _ := w.GetOldObject().(*certificatesv1.CertificateSigningRequest)
	switch {
	case w.isCreate() && request.Spec.SignerName == certificatesv1.KubeAPIServerClientSignerName && isForMasters(request):
		return w.forbid("use of %s signer with %s group is not allowed", request.Spec.SignerName, user.SystemPrivilegedGroup)
	case w.GetSubresource() == "approval":
		return w.checkSigner("approve", old.Spec.SignerName)
	case w.GetSubresource() == "status" && !equality.Semantic.DeepEqual(request.Status, old.Status):
		return w.checkSigner("sign", old.Spec.SignerName)
	}
	return nil
}

func isForMasters(request *certificatesv1.CertificateSigningRequest) bool {
	block, _ := pem.Decode(request.Spec.Request)
	if block == nil {
		return false
	}
	parsed, err := x509.ParseCertificateRequest(block.Bytes)
	return err == nil && slices.Contains(parsed.Subject.Organization, user.SystemPrivilegedGroup)
}

// checkSigner takes a right to the signer, or to all of its domain.
func (w write) checkSigner(verb, signer string) error {
	domain, _, _ := strings.Cut(signer, "/")
	right := access.Right{Verb: verb, Group: certificatesv1.GroupName, Resource: "signers", Name: domain + "/*"}
	if !w.access.Has(w.GetUserInfo(), right) {
		right.Name = signer
	}
	if !w.may(right) {
		return w.forbid("user not permitted to %s requests with signerName %q", verb, signer)
	}
	return nil
}
