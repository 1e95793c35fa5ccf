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

	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/fleet/orders"
	"github.com/ironpool-dev/ironpool/internal/kinds"
)

// pruneUserData deletes the order's Secrets on the hub but one.
func (h *hub) pruneUserData(ctx context.Context, o *order, keep string) error {
	for _, secretName := range orders.UserDataNames(o.id()) {
		if secretName == keep {
			continue
		}
		data, err := h.userData(ctx, o, secretName)
		if err == nil {
			err = data.delete(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// userData is an order's Secret on its hub. It is written by Create and Update, which cannot
// overwrite a Secret that was not read first.
type userData struct {
	client corev1client.SecretInterface
	order  *order
	name   string
	live   *corev1.Secret // nil if there is none
}

func (h *hub) userData(ctx context.Context, o *order, secretName string) (*userData, error) {
	u := &userData{client: h.core.Secrets(h.namespace), order: o, name: secretName}
	live, err := u.client.Get(ctx, secretName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return u, nil
	}
	u.live = live
	return u, u.describe("read", err)
}

// key is the one that the hub's backend reads.
func (u *userData) key() string {
	if u.order.bound.Placement.Backend == fulfillmentv1alpha1.BackendOpenStack {
		return "user-data"
	}
	return orders.UserDataKey
}

func (u *userData) has(data []byte) bool {
	return bytes.Equal(u.live.Data[u.key()], data)
}

func (u *userData) ours() bool {
	return u.live != nil && u.live.Labels[osacv1alpha1.LabelOrderID] == u.order.id()
}

func (u *userData) write(ctx context.Context, data []byte) (err error) {
	content := map[string][]byte{u.key(): data}
	switch {
	case u.live == nil:
		u.live, err = u.client.Create(ctx, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Name: u.name, Labels: map[string]string{osacv1alpha1.LabelOrderID: u.order.id()}},
			Data:       content,
		}, metav1.CreateOptions{FieldManager: name})
	case !u.ours():
		err = fmt.Errorf("it exists without the label %s of this order", osacv1alpha1.LabelOrderID)
	case !u.has(data):
		u.live.Data = content
		u.live, err = u.client.Update(ctx, u.live, metav1.UpdateOptions{FieldManager: name})
	}
	return u.describe("write", err)
}

func (u *userData) giveTo(ctx context.Context, instance *osacv1alpha1.BareMetalInstance) error {
	if slices.ContainsFunc(u.live.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == instance.UID }) {
		return nil
	}
	u.live.OwnerReferences = []metav1.OwnerReference{
		{
			APIVersion: osacv1alpha1.SchemeGroupVersion.String(),
			Kind:       kinds.BareMetalInstance,
			Name:       instance.Name,
			UID:        instance.UID,
			Controller: new(true),
		},
	}
	_, err := u.client.Update(ctx, u.live, metav1.UpdateOptions{FieldManager: name})
	return u.describe("set the owner of", err)
}

func (u *userData) delete(ctx context.Context) error {
	if !u.ours() {
		return nil
	}
	err := u.client.Delete(ctx, u.live.Name, *metav1.NewPreconditionDeleteOptions(string(u.live.UID)))
	if apierrors.IsNotFound(err) {
		return nil
	}
	return u.describe("delete", err)
}

func (u *userData) describe(step string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s Secret %q: %w", step, u.name, err)
}
