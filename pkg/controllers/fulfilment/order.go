package fulfilment

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/brief"
	"github.com/ironpool-dev/ironpool/internal/controller"
	"github.com/ironpool-dev/ironpool/internal/convert"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
)

const (
	group     = "fulfillment.ironpool.dev"
	finalizer = "osac.openshift.io/fulfillment-controller"
)

var orderResource = schema.GroupVersionResource{Group: group, Version: "v1alpha1", Resource: "orders"}

// errHeld marks the message about an edit that waits for spec.provisionTrigger.
var errHeld = errors.New("an edit is held")

// order belongs to this controller and not to the SDK. Its CRD is in examples/baremetal/deploy.yaml.
type order struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              orderSpec   `json:"spec"`
	Status            orderStatus `json:"status,omitzero"`

	// bound says where the host is. Its placement is empty until there is one.
	bound savedBinding
	// damaged is set if that cannot be told.
	damaged error
}

func decodeOrder(content *unstructured.Unstructured) (*order, error) {
	o, err := convert.To[order](content)
	if err != nil {
		return nil, err
	}
	o.bind()
	return o, nil
}

type orderSpec struct {
	Tenant             string                     `json:"tenant,omitempty"`
	CatalogItem        string                     `json:"catalogItem,omitempty"`
	RunStrategy        osacv1alpha1.RunStrategy   `json:"runStrategy"`
	SSHPublicKey       string                     `json:"sshPublicKey,omitempty"`
	UserDataSecret     string                     `json:"userDataSecret,omitempty"`
	TemplateParameters map[string]json.RawMessage `json:"templateParameters,omitempty"`
	RestartTrigger     int64                      `json:"restartTrigger,omitempty"`
	ProvisionTrigger   int64                      `json:"provisionTrigger,omitempty"`
}

type orderStatus struct {
	State     baremetal.State `json:"state,omitempty"`
	Message   string          `json:"message,omitempty"`
	Placement placement       `json:"placement,omitzero"`
	Binding   binding         `json:"binding,omitzero"`
}

// placement is saved before the hub is written to, and never changes.
type placement struct {
	Hub       string `json:"hub"`
	Namespace string `json:"namespace"`
	catalogItem
}

// An order's states, beside those of its instance.
const (
	stateInvalid baremetal.State = "Invalid"
	statePending baremetal.State = "Pending"
	statePlaced  baremetal.State = "Placed"
	stateBlocked baremetal.State = "Blocked"
)

// orders reads orders from a cache and writes them to the front cluster.
type orders struct {
	controller.Env
	client   dynamic.ResourceInterface
	informer cache.TypedSharedIndexInformer[*unstructured.Unstructured]
}

func (s orders) get(orderName string) (*order, error) {
	cached, err := controller.Cached(s.informer, s.Namespace, orderName)
	if cached == nil {
		return nil, err
	}
	return decodeOrder(cached)
}

// report sets the order's state. A cause becomes its message, and an Event.
func (s orders) report(ctx context.Context, o *order, state baremetal.State, cause error) error {
	message := ""
	if cause != nil {
		message = brief.Error(cause)
	}
	if state == o.Status.State && message == o.Status.Message {
		return nil
	}
	if err := s.setStatus(ctx, o, state, message); err != nil {
		return err
	}
	switch {
	case errors.Is(cause, errHeld):
		s.warn(o, "EditHeld", message)
	case cause != nil:
		s.warn(o, string(state), message)
	}
	return nil
}

// setStatus carries the order's resourceVersion, so a stale cache cannot place an order twice.
func (s orders) setStatus(ctx context.Context, o *order, state baremetal.State, message string) error {
	changed := *o
	changed.Status = orderStatus{State: state, Message: message}
	if o.hub() != "" {
		changed.Status.Placement, changed.Status.Binding = o.bound.Placement, o.bound.binding
	}
	content, err := convert.To[unstructured.Unstructured](changed)
	if err != nil {
		return err
	}
	// Strict, since an older CRD would drop the binding and say OK.
	written, err := s.client.UpdateStatus(ctx,
		content,
		metav1.UpdateOptions{FieldManager: name, FieldValidation: metav1.FieldValidationStrict},
	)
	if err != nil {
		return fmt.Errorf("write the order's status: %w", err)
	}
	klog.FromContext(ctx).Info("State changed", "state", state, "hub", o.hub(), "message", message)
	return controller.AwaitWrite(ctx, s.informer, written)
}

func (s orders) patchFinalizer(ctx context.Context, o *order, makePatch func(metav1.Object, string) ([]byte, error)) error {
	patch, err := makePatch(o, finalizer)
	if err == nil {
		_, err = s.client.Patch(ctx, o.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: name})
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("patch the order's finalizers: %w", err)
	}
	return nil
}

func (s orders) warn(o *order, reason, message string) {
	s.Events.Event(controller.Reference(o.GroupVersionKind(), o), corev1.EventTypeWarning, reason, message)
}
