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
	"github.com/ironpool-dev/ironpool/internal/fleet/controller"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
)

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
