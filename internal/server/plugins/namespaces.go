package plugins

import (
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

var namespaces = corev1.Resource("namespaces")

// CheckNamespace has the rules of NamespaceLifecycle, which comes before every other plugin.
func CheckNamespace(ctx context.Context, attributes admission.Attributes) error {
	resource, namespace := attributes.GetResource().GroupResource(), attributes.GetNamespace()
	deletes := attributes.GetOperation() == admission.Delete
	immortal := []string{metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic}
	switch {
	case resource == namespaces && deletes && slices.Contains(immortal, attributes.GetName()):
		return apierrors.NewForbidden(resource, attributes.GetName(), errors.New("this namespace may not be deleted"))
	case resource == namespaces || namespace == "" || deletes || resource.Resource == "localsubjectaccessreviews":
		return nil
	}
	record := memstore.From(ctx).Get(memstore.Key(namespaces, "", namespace))
	if record == nil {
		return apierrors.NewNotFound(namespaces, namespace)
	}
	if !record.Deleting || attributes.GetOperation() != admission.Create {
		return nil
	}
	err := admission.NewForbidden(attributes, fmt.Errorf("unable to create new content in namespace %s because it is being terminated", namespace))
	if status, isStatus := errors.AsType[*apierrors.StatusError](err); isStatus {
		status.ErrStatus.Details.Causes = append(status.ErrStatus.Details.Causes, metav1.StatusCause{
			Type: corev1.NamespaceTerminatingCause, Message: fmt.Sprintf("namespace %s is being terminated", namespace), Field: "metadata.namespace",
		})
	}
	return err
}
