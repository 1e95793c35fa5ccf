package simulate

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

// unhurried lets Karpenter's cache see a claim's disruption before Karpenter goes on. If the event comes
// later, a static pool counts the claim as running, deletes its replacement, and recovers only after a minute.
type unhurried struct{ client.Client }

func (c unhurried) Status() client.SubResourceWriter { return unhurriedStatus{c.Client.Status()} }

type unhurriedStatus struct{ client.SubResourceWriter }

func (s unhurriedStatus) Patch(
	ctx context.Context,
	object client.Object,
	patch client.Patch,
	options ...client.SubResourcePatchOption,
) error {
	if claim, ok := object.(*karpv1.NodeClaim); ok && claim.DeepCopy().StatusConditions().IsTrue(karpv1.ConditionTypeDisruptionReason) {
		defer time.Sleep(250 * time.Millisecond)
	}
	return s.SubResourceWriter.Patch(ctx, object, patch, options...)
}
