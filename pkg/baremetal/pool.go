package baremetal

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/hostrules"
)

// IsPoolReady says whether a pool has as many working hosts of each type as its spec asks for. The pool's
// own status only counts the instances that exist, and says Ready though its template has failed.
// instances may include those of other pools.
func IsPoolReady(pool *osacv1alpha1.BareMetalPool, instances []*osacv1alpha1.BareMetalInstance) bool {
	if pool.DeletionTimestamp != nil || pool.Status.Phase != osacv1alpha1.PoolPhaseReady {
		return false
	}
	if job := hostrules.LatestJob(osacv1alpha1.JobTypeProvision, pool.Status.ProvisioningJobs); job != nil && job.State != osacv1alpha1.JobStateSucceeded {
		return false
	}
	working := map[string]int32{}
	for _, instance := range instances {
		if poolOf(instance) == string(pool.UID) && instance.Namespace == pool.Namespace && IsReady(instance) {
			working[cmp.Or(instance.Spec.HostType, instance.Labels[osacv1alpha1.LabelHostType])]++
		}
	}
	for _, set := range pool.Spec.HostSets {
		if working[set.HostType] < set.Replicas {
			return false
		}
	}
	return true
}

// PoolFailure returns why a pool's profile or its own template has failed, or nil. The hub tries a template again.
func PoolFailure(pool *osacv1alpha1.BareMetalPool) error {
	if pool.Status.Phase == osacv1alpha1.PoolPhaseFailed {
		ready := cmp.Or(meta.FindStatusCondition(pool.Status.Conditions, "Ready"), &metav1.Condition{})
		return errors.New(cmp.Or(ready.Message, "the hub reports phase Failed, and no cause"))
	}
	for _, job := range slices.Backward(pool.Status.ProvisioningJobs) {
		if job.State == osacv1alpha1.JobStateSucceeded {
			return nil
		}
		if hostrules.HasFailed(&job) {
			return fmt.Errorf("the pool's template: %s", describeJob(&job))
		}
	}
	return nil
}

// poolOf returns the UID of an instance's pool, or "".
func poolOf(instance *osacv1alpha1.BareMetalInstance) string {
	if owner := metav1.GetControllerOfNoCopy(instance); owner != nil && owner.Kind == kinds.BareMetalPool {
		return string(owner.UID)
	}
	return instance.Labels[osacv1alpha1.LabelPoolID]
}

// IsReady says whether the host is as the spec asks, which for the runStrategy Halted is off. Use it for readiness.
// It differs from CaughtUp only with no runStrategy: a hub need not report on the power then, so it does not ask for that.
func IsReady(instance *osacv1alpha1.BareMetalInstance) bool {
	if instance.Spec.RunStrategy != "" {
		return CaughtUp(instance)
	}
	if meta.FindStatusCondition(instance.Status.Conditions, osacv1alpha1.ConditionPowerSynced) == nil {
		instance = instance.DeepCopy()
		meta.SetStatusCondition(
			&instance.Status.Conditions,
			metav1.Condition{Type: osacv1alpha1.ConditionPowerSynced, Status: metav1.ConditionTrue},
		)
	}
	return instance.Status.Phase == osacv1alpha1.PhaseReady && CaughtUp(instance)
}
