package fulfilment

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
	fulfillmentclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/fulfillment/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/fleet/controller"
	"github.com/ironpool-dev/ironpool/internal/fleet/orders"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	fulfillmentlisters "github.com/ironpool-dev/ironpool/listers/fulfillment/v1alpha1"
)

const (
	group     = fulfillmentv1alpha1.GroupName
	finalizer = "osac.openshift.io/fulfillment-controller"
)

var (
	orderResource = kinds.Named(kinds.Order).Resource()
	orderKind     = kinds.Named(kinds.Order).GroupVersionKind
)

// order is a cached Order, which may not be changed, and what follows from it.
type order struct {
	*fulfillmentv1alpha1.Order
	// bound says where the host is. Its placement is empty until there is one.
	bound savedBinding
	// unproven says that bound is only from the annotation, which anyone may write. The hub has yet to confirm it.
	unproven bool
	// damaged is set if bound cannot be told.
	damaged error
	// userDataDigest is the status's, until a sync learns better.
	userDataDigest string
}

func newOrder(cached *fulfillmentv1alpha1.Order) *order {
	o := &order{Order: cached, userDataDigest: cached.Status.UserDataDigest}
	o.bind()
	return o
}

// orderStore reads orders from a cache and writes them to the front cluster.
type orderStore struct {
	controller.Env
	client   fulfillmentclient.OrderInterface
	informer cache.SharedIndexInformer
}

// get returns nil if there is no such order.
func (s orderStore) get(orderName string) (*order, error) {
	cached, err := fulfillmentlisters.NewOrderLister(s.informer.GetIndexer()).Orders(s.Namespace).Get(orderName)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return newOrder(cached), nil
}

// report is for a state that comes from no decision, so a hold stays as it is.
func (s orderStore) report(ctx context.Context, o *order, state fulfillmentv1alpha1.OrderState, cause error) error {
	return s.reportOutcome(ctx, o, orders.Outcome{State: state, Cause: cause, Hold: orders.HoldOf(o.Order)})
}

// reportOutcome sets the order's status for its present spec. A new message becomes an Event too.
func (s orderStore) reportOutcome(ctx context.Context, o *order, outcome orders.Outcome) error {
	status := outcome.Status(o.Order)
	isBehind := !o.unproven && (o.Status.UserDataDigest != o.userDataDigest || o.Status.Binding != o.bound.Binding)
	if !isBehind && equality.Semantic.DeepEqual(status, o.Status) {
		return nil
	}
	if err := s.setStatus(ctx, o, status); err != nil {
		return err
	}
	if isNews := status.State != o.Status.State || status.Message != o.Status.Message; isNews && status.Message != "" {
		s.warn(o, meta.FindStatusCondition(status.Conditions, fulfillmentv1alpha1.ConditionReady).Reason, status.Message)
	}
	return nil
}

// setStatus adds the order's binding to a status, and writes that. It carries the order's
// resourceVersion, so a stale cache cannot place an order twice.
func (s orderStore) setStatus(ctx context.Context, o *order, status fulfillmentv1alpha1.OrderStatus) error {
	if o.hub() != "" && !o.unproven {
		status.Placement, status.Binding, status.UserDataDigest = o.bound.Placement, o.bound.Binding, o.userDataDigest
	}
	changed := *o.Order
	changed.Status = status
	// Strict, since an older CRD would drop the binding and say OK.
	written, err := s.client.UpdateStatus(ctx, &changed, metav1.UpdateOptions{FieldManager: name, FieldValidation: metav1.FieldValidationStrict})
	if err != nil {
		return fmt.Errorf("write the order's status: %w", err)
	}
	klog.FromContext(ctx).Info("State changed", "state", status.State, "hub", o.hub(), "message", status.Message)
	return controller.AwaitWrite(ctx, s.informer, written)
}

func (s orderStore) patchFinalizer(ctx context.Context, o *order, makePatch func(metav1.Object, string) ([]byte, error)) error {
	patch, err := makePatch(o, finalizer)
	if err == nil {
		_, err = s.client.Patch(ctx, o.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: name})
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("patch the order's finalizers: %w", err)
	}
	return nil
}

func (s orderStore) warn(o *order, reason, message string) {
	s.Events.Event(controller.Reference(orderKind, o), corev1.EventTypeWarning, reason, message)
}
