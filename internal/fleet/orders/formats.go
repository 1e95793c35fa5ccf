package orders

import (
	"strings"

	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
)

// This file reads what earlier releases have stored.

// holdInMessage is for a status of format 2 or 3, which has no conditions. Format 1 held no edit.
func holdInMessage(order *fulfillmentv1alpha1.Order) *Hold {
	start := strings.Index(order.Status.Message, "an edit is held")
	if start < 0 {
		return nil
	}
	return &Hold{Reason: fulfillmentv1alpha1.ReasonEditHeld, Message: order.Status.Message[start:]}
}

// hasUneditedUserDataWithNoDigest is for an order of format 1 or 2, of which only a hold tells whether its user data was edited.
func (s Snapshot) hasUneditedUserDataWithNoDigest() bool {
	return s.UserDataDigest == "" && !IsHeld(s.Order)
}
