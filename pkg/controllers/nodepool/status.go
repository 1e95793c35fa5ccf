package nodepool

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"
	"k8s.io/klog/v2"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	karpenterac "github.com/ironpool-dev/ironpool/applyconfiguration/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/controller"
	"github.com/ironpool-dev/ironpool/internal/convert"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

func statusOf(pool *karpenterv1beta1.OpenshiftNodePool, result outcome, block *blocked) karpenterv1beta1.OpenshiftNodePoolStatus {
	status := karpenter.MirrorStatus(pool, result.nodePool)
	status.OSImageStream.Name = cmp.Or(result.fleet.observed, status.OSImageStream.Name)
	if result.nodePool != nil {
		status.OutdatedNodes = new(int64(result.fleet.outdated(result.nodePool)))
	}
	if block == nil {
		status.ConfigHash = cmp.Or(result.plan.machine.ConfigHash, status.ConfigHash)
		status.Release = cmp.Or(result.plan.release, status.Release)
	}

	set := func(conditionType string, v verdict) {
		condition := metav1.Condition{
			Type:               conditionType,
			Status:             v.status,
			Reason:             v.reason,
			Message:            v.message,
			ObservedGeneration: pool.Generation,
		}
		if old := meta.FindStatusCondition(pool.Status.Conditions, conditionType); old != nil && old.Status == v.status {
			condition.LastTransitionTime = old.LastTransitionTime
		}
		meta.RemoveStatusCondition(&status.Conditions, conditionType)
		meta.SetStatusCondition(&status.Conditions, condition)
	}
	switch {
	case block != nil && block.reason == karpenterv1beta1.ReasonValidationFailed:
		set(karpenterv1beta1.ConditionValidMachineConfig, failed(block.reason, controller.Message(block)))
	case result.plan.fault != nil:
		set(karpenterv1beta1.ConditionValidMachineConfig, failed(karpenterv1beta1.ReasonValidationFailed, controller.Message(result.plan.fault)))
	case result.plan.resolved:
		set(karpenterv1beta1.ConditionValidMachineConfig, asExpected())
	}
	if block != nil {
		set(karpenterv1beta1.ConditionReady, failed(block.reason, controller.Message(block)))
		set(karpenterv1beta1.ConditionMachineConfigInEffect, failed(karpenterv1beta1.ReasonNotRendered, controller.Message(block)))
		return status
	}
	if result.starved {
		set(karpenterv1beta1.ConditionReady, failed(karpenterv1beta1.ReasonNoNodeClaims, noClaimsMessage))
	}
	set(karpenterv1beta1.ConditionMachineConfigInEffect, inEffect(pool, result))
	return status
}

// verdict is what a condition says.
type verdict struct {
	status          metav1.ConditionStatus
	reason, message string
}

func asExpected() verdict {
	return verdict{status: metav1.ConditionTrue, reason: karpenterv1beta1.ReasonAsExpected}
}

func failed(reason, message string) verdict { return verdict{metav1.ConditionFalse, reason, message} }

// writeStatus applies a status unless the fields that this controller owns already say the same.
func (r *reconciler) writeStatus(
	ctx context.Context,
	pool *karpenterv1beta1.OpenshiftNodePool,
	status karpenterv1beta1.OpenshiftNodePoolStatus,
) error {
	want, err := convert.To[karpenterac.OpenshiftNodePoolStatusApplyConfiguration](status)
	if err != nil {
		return err
	}
	own, err := karpenterac.ExtractOpenshiftNodePoolStatus(pool, name)
	if err != nil {
		return err
	}
	if own.Status != nil && equality.Semantic.DeepEqual(sorted(own.Status), sorted(want)) {
		return nil
	}
	written, err := r.client.ApplyStatus(ctx, karpenterac.OpenshiftNodePool(pool.Name).WithUID(pool.UID).WithStatus(want), applyOptions())
	if err != nil && !isUndecodable(err) {
		return fmt.Errorf("apply the status: %w", err)
	}
	r.announce(ctx, pool, *meta.FindStatusCondition(status.Conditions, karpenterv1beta1.ConditionReady))
	if err != nil {
		return nil //nolint:nilerr // it is stored, and only the answer does not decode
	}
	return controller.AwaitWrite(ctx, r.pools, written)
}

func sorted(status *karpenterac.OpenshiftNodePoolStatusApplyConfiguration) *karpenterac.OpenshiftNodePoolStatusApplyConfiguration {
	slices.SortFunc(status.Conditions, func(a, b metav1ac.ConditionApplyConfiguration) int { return cmp.Compare(*a.Type, *b.Type) })
	return status
}

// announce logs a new verdict and records it as an Event.
func (r *reconciler) announce(ctx context.Context, pool *karpenterv1beta1.OpenshiftNodePool, ready metav1.Condition) {
	old := meta.FindStatusCondition(pool.Status.Conditions, ready.Type)
	if ready.Status == metav1.ConditionUnknown || (old != nil && old.Reason == ready.Reason && old.Message == ready.Message) {
		return
	}
	severity := corev1.EventTypeWarning
	if ready.Status == metav1.ConditionTrue || ready.Reason == karpenterv1beta1.ReasonDeleting {
		severity = corev1.EventTypeNormal
	}
	klog.FromContext(ctx).Info("Readiness changed", "ready", ready.Status, "reason", ready.Reason, "message", ready.Message)
	r.Events.Event(controller.Reference(poolKind, pool),
		severity, ready.Reason, cmp.Or(ready.Message, "Karpenter can launch nodes for this pool"))
}
