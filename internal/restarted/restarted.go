// Package restarted tells the restartTrigger of an instance's manifest from one that a call has set since.
package restarted

import (
	"fmt"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
)

// Annotation holds the restartTrigger from before baremetal.Restart was called, and the one that it set.
const Annotation = "ironpool.dev/restarted"

// TriggerBefore returns the restartTrigger that the instance's manifest has, if baremetal.Restart has since changed it.
func TriggerBefore(instance *osacv1alpha1.BareMetalInstance) int64 {
	var before, after int64
	_, unset := fmt.Sscan(instance.Annotations[Annotation], &before, &after)
	if unset != nil || after != instance.Spec.RestartTrigger {
		return instance.Spec.RestartTrigger
	}
	return before
}

// IsUnsent says whether a manifest's trigger asks for a restart that the instance does not have.
func IsUnsent(instance *osacv1alpha1.BareMetalInstance, trigger int64) bool {
	return trigger != 0 && trigger != instance.Spec.RestartTrigger && trigger != TriggerBefore(instance)
}
