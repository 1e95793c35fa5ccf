package orders

import (
	"errors"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/sdk/hostrules"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
)

// Outcome is what an order is to say.
type Outcome struct {
	State fulfillmentv1alpha1.OrderState
	// Cause says what is wrong, apart from a Hold.
	Cause error
	Hold  *Hold
}

// Status returns an order's status with an outcome in it.
func (o Outcome) Status(order *fulfillmentv1alpha1.Order) fulfillmentv1alpha1.OrderStatus {
	status := *order.Status.DeepCopy()
	status.State, status.Message, status.ObservedGeneration = o.State, "", order.Generation
	ready := metav1.Condition{Type: fulfillmentv1alpha1.ConditionReady, Status: metav1.ConditionFalse, Reason: string(o.State)}
	held := metav1.Condition{Type: fulfillmentv1alpha1.ConditionHeld, Status: metav1.ConditionFalse, Reason: fulfillmentv1alpha1.ReasonNothingHeld}
	cause := o.Cause
	if o.Hold != nil {
		held.Status, held.Reason, held.Message = metav1.ConditionTrue, o.Hold.Reason, o.Hold.Message
		cause = errors.Join(cause, o.Hold)
	}
	if cause != nil {
		status.Message = convert.Message(cause)
	}

	isSettled := o.State == fulfillmentv1alpha1.StateRunning || o.State == fulfillmentv1alpha1.StateStopped
	if isSettled && cause == nil {
		ready.Status = metav1.ConditionTrue
	} else if isSettled && o.Hold != nil {
		ready.Reason = o.Hold.Reason
	}
	ready.Message = status.Message
	for _, condition := range []metav1.Condition{ready, held} {
		condition.ObservedGeneration = order.Generation
		meta.SetStatusCondition(&status.Conditions, condition)
	}
	return status
}

// StateOf is an instance's state, or the one that it is about to have once it is written for a decision and the hub sees that.
func StateOf(instance *osacv1alpha1.BareMetalInstance, strategy osacv1alpha1.RunStrategy, decided Decision) fulfillmentv1alpha1.OrderState {
	state, now := baremetal.StateOf(instance), ProvisioningOf(instance)
	isSettled := state == baremetal.StateRunning || state == baremetal.StateStopped
	awaitsRestart := hostrules.IsRestartUnsent(instance, decided.RestartTrigger) && baremetal.CheckRestart(instance) == nil
	switch {
	case state != baremetal.StateDeleting && (hostrules.Superseded(instance) || now.Parameters != decided.Parameters):
		return fulfillmentv1alpha1.StateProvisioning
	case !isSettled || (baremetal.CaughtUp(instance) && instance.Spec.RunStrategy == strategy && !awaitsRestart):
		return fulfillmentv1alpha1.OrderState(state)
	case strategy == osacv1alpha1.RunStrategyHalted:
		return fulfillmentv1alpha1.StateStopping
	default:
		return fulfillmentv1alpha1.StateStarting
	}
}
