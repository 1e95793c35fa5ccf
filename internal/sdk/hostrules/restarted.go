package hostrules

import (
	"fmt"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
)

// AnnotationRestarted holds the restartTrigger from before baremetal.Restart was called, and the one that it set.
const AnnotationRestarted = "ironpool.dev/restarted"

// TriggerBefore returns the restartTrigger that the instance's manifest has, if baremetal.Restart has since changed it.
func TriggerBefore(instance *osacv1alpha1.BareMetalInstance) int64 {
	var before, after int64
	_, unset := fmt.Sscan(instance.Annotations[AnnotationRestarted], &before, &after)
	if unset != nil || after != instance.Spec.RestartTrigger {
		return instance.Spec.RestartTrigger
	}
	return before
}

// IsRestartUnsent says whether a manifest's trigger asks for a restart that the instance does not have.
func IsRestartUnsent(instance *osacv1alpha1.BareMetalInstance, trigger int64) bool {
	return trigger != 0 && trigger != instance.Spec.RestartTrigger && trigger != TriggerBefore(instance)
}
