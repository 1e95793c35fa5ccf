package fulfilment

import (
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/fleet/orders"
)

// This file reads what earlier releases have stored. Format 3 is today's.

// mayOwnUnmarked is for an instance of format 1 or 2, which lacks annotationOrder. Its tenant is all that tells whose it is.
func (o *order) mayOwnUnmarked(instance *osacv1alpha1.BareMetalInstance) bool {
	_, isMarked := instance.Annotations[annotationOrder]
	return !isMarked && instance.Annotations[osacv1alpha1.AnnotationTenant] == o.Spec.Tenant
}

// hasOlderStatus recognises a status of format 1 or 2, which has no observedGeneration and no userDataDigest.
// Such an order gets them with its next news, so an upgrade writes no order.
func (o *order) hasOlderStatus() bool { return o.Status.ObservedGeneration == 0 }

// hasUneditedUserDataWithNoDigest is for an order of format 1 or 2, of which only the message tells whether an edit is held.
func (o *order) hasUneditedUserDataWithNoDigest() bool {
	return o.userDataDigest == "" && !orders.IsHeld(o.Order)
}
