package decision

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/fleet/drift"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

// Outcome is a decision, and what came of carrying it out.
type Outcome struct {
	Pool *karpenterv1beta1.OpenshiftNodePool
	// Decision has Blocked set also if the server has refused a write.
	Decision
	// Stored is the pool's own NodePool as the server now has it, or nil.
	Stored *karpv1.NodePool
	// Starved says that the pool has been idle for too long.
	Starved bool
	Now     time.Time
}

// Status returns the pool's next status.
func (o Outcome) Status() karpenterv1beta1.OpenshiftNodePoolStatus {
	status := karpenter.MirrorStatus(o.Pool, o.Stored)
	status.OSImageStream.Name = cmp.Or(o.Fleet.observed, status.OSImageStream.Name)
	if o.Stored != nil {
		status.OutdatedNodes = new(int64(len(drift.Against(o.Stored).Outdated(o.Fleet.claims))))
	}
	if o.Blocked == nil {
		status.ConfigHash = cmp.Or(o.Machine.ConfigHash, status.ConfigHash)
		status.Release = cmp.Or(o.release, status.Release)
	}
	o.set(&status, karpenterv1beta1.ConditionValidMachineConfig, o.validity())
	o.set(&status, karpenterv1beta1.ConditionReady, o.readiness())
	o.set(&status, karpenterv1beta1.ConditionMachineConfigInEffect, o.inEffect())
	return status
}

// verdict is what a condition says. The zero value leaves the condition to Karpenter, or out.
type verdict struct {
	status          metav1.ConditionStatus
	reason, message string
}

func asExpected() verdict {
	return verdict{status: metav1.ConditionTrue, reason: karpenterv1beta1.ReasonAsExpected}
}

func failed(reason, message string) verdict { return verdict{metav1.ConditionFalse, reason, message} }

func (o Outcome) set(status *karpenterv1beta1.OpenshiftNodePoolStatus, conditionType string, v verdict) {
	if v == (verdict{}) {
		return
	}
	condition := metav1.Condition{
		Type:               conditionType,
		Status:             v.status,
		Reason:             v.reason,
		Message:            v.message,
		ObservedGeneration: o.Pool.Generation,
	}
	if old := meta.FindStatusCondition(o.Pool.Status.Conditions, conditionType); old != nil && old.Status == v.status {
		condition.LastTransitionTime = old.LastTransitionTime
	}
	meta.RemoveStatusCondition(&status.Conditions, conditionType)
	meta.SetStatusCondition(&status.Conditions, condition)
}

const unknownClassMessage = "nothing is known to read the config hash on this kind of class, yet a new hash replaces the nodes, as at each " +
	"upgrade of the cluster. If its controller does not read it, annotate this pool " + karpenterv1beta1.AnnotationClassDecides + `: "true"`

// validity says whether the pool's stream and config can be used.
func (o Outcome) validity() verdict {
	switch {
	case o.Blocked != nil && o.Blocked.Reason == karpenterv1beta1.ReasonValidationFailed:
		return failed(o.Blocked.Reason, convert.Message(o.Blocked))
	case o.Fault != nil:
		return failed(karpenterv1beta1.ReasonValidationFailed, convert.Message(o.Fault))
	case o.Resolved && o.Decider == TokenDecides:
		return verdict{metav1.ConditionTrue, karpenterv1beta1.ReasonAsExpected, unknownClassMessage}
	case o.Resolved:
		return asExpected()
	default:
		return verdict{}
	}
}

// readiness overrules Karpenter's verdict where we know better.
func (o Outcome) readiness() verdict {
	switch {
	case o.Blocked != nil:
		return failed(o.Blocked.Reason, convert.Message(o.Blocked))
	case o.braked:
		return verdict{metav1.ConditionUnknown, karpenterv1beta1.ReasonAwaitingKarpenter,
			"the budgets wait until Karpenter has found that the nodes of an edit that was taken back have not drifted"}
	case o.Starved:
		return failed(karpenterv1beta1.ReasonNoNodeClaims, noClaimsMessage)
	case o.failsToRegister():
		return failed(karpenterv1beta1.ReasonNodesNotRegistering, o.unregisteredMessage())
	default:
		return verdict{}
	}
}

const noClaimsMessage = "Karpenter has made no NodeClaim for this pool's replicas. " +
	"Those need its feature gate StaticCapacity, which is off by default. HyperShift leaves it off"

// IsIdle says whether Karpenter calls a static pool Ready, and has made none of the claims that it should have.
func (o Outcome) IsIdle() bool {
	limit, limited := o.Pool.Spec.Limits["nodes"]
	wantsClaims := ptr.Deref(o.Pool.Spec.Replicas, 0) > 0 && (!limited || limit.Sign() > 0)
	mirrored := karpenter.MirrorStatus(o.Pool, o.Stored).Conditions
	return wantsClaims && len(o.Fleet.claims) == 0 && meta.IsStatusConditionTrue(mirrored, karpenterv1beta1.ConditionReady)
}

// ReadyReason returns the reason of a pool's Ready condition, or "".
func ReadyReason(pool *karpenterv1beta1.OpenshiftNodePool) string {
	if ready := meta.FindStatusCondition(pool.Status.Conditions, karpenterv1beta1.ConditionReady); ready != nil {
		return ready.Reason
	}
	return ""
}
