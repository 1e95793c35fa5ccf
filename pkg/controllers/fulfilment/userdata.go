package fulfilment

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
)

func userDataName(o *order) string { return o.id() + "-user-data" }

// userData is an order's Secret on its hub. It is written by Create and Update, which cannot
// overwrite a Secret that was not read first.
type userData struct {
	client corev1client.SecretInterface
	order  *order
	live   *corev1.Secret // nil if there is none
}

func (h *hub) userData(ctx context.Context, o *order) (*userData, error) {
	client := h.core.Secrets(o.Status.Placement.Namespace)
	live, err := client.Get(ctx, userDataName(o), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		live, err = nil, nil
	}
	return &userData{client, o, live}, describe("read", o, err)
}

func (u *userData) ours() bool {
	return u.live != nil && u.live.Labels[osacv1alpha1.LabelOrderID] == u.order.id()
}

func (u *userData) write(ctx context.Context, data []byte) (err error) {
	switch {
	case u.live == nil:
		u.live, err = u.client.Create(ctx, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Name: userDataName(u.order), Labels: map[string]string{osacv1alpha1.LabelOrderID: u.order.id()}},
			Data:       map[string][]byte{userDataKey: data},
		}, metav1.CreateOptions{FieldManager: name})
	case !u.ours():
		err = fmt.Errorf("it exists without the label %s of this order", osacv1alpha1.LabelOrderID)
	case !bytes.Equal(u.live.Data[userDataKey], data):
		u.live.Data = map[string][]byte{userDataKey: data}
		u.live, err = u.client.Update(ctx, u.live, metav1.UpdateOptions{FieldManager: name})
	}
	return describe("write", u.order, err)
}

func (u *userData) giveTo(ctx context.Context, instance *osacv1alpha1.BareMetalInstance) error {
	if slices.ContainsFunc(u.live.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == instance.UID }) {
		return nil
	}
	u.live.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: osacv1alpha1.SchemeGroupVersion.String(), Kind: "BareMetalInstance", Name: instance.Name, UID: instance.UID, Controller: new(true),
	}}
	_, err := u.client.Update(ctx, u.live, metav1.UpdateOptions{FieldManager: name})
	return describe("set the owner of", u.order, err)
}

func (u *userData) delete(ctx context.Context) error {
	if !u.ours() {
		return nil
	}
	err := u.client.Delete(ctx, u.live.Name, *metav1.NewPreconditionDeleteOptions(string(u.live.UID)))
	if apierrors.IsNotFound(err) {
		return nil
	}
	return describe("delete", u.order, err)
}

func describe(step string, o *order, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s Secret %q: %w", step, userDataName(o), err)
}
