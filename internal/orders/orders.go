// Package orders reads what the fulfilment controller leaves on an order.
package orders

import (
	"errors"
	"strings"

	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
)

// ErrHeld begins the message about an edit that waits for spec.provisionTrigger.
var ErrHeld = errors.New("an edit is held")

// IsHeld says whether an order's host is provisioned from something else than the order now asks for.
func IsHeld(order *fulfillmentv1alpha1.Order) bool {
	return strings.Contains(order.Status.Message, ErrHeld.Error())
}
