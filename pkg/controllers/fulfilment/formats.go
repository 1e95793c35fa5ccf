package fulfilment

import (
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
)

// This file reads what earlier releases have stored.

// isUnmarked is for an instance of format 1 or 2, which lacks annotationOrder. Its tenant is all that tells whose it is.
func isUnmarked(instance *osacv1alpha1.BareMetalInstance) bool {
	_, isMarked := instance.Annotations[annotationOrder]
	return !isMarked
}
