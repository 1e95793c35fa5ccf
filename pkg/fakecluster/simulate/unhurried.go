package simulate

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/controllers/state"
)

// unhurried lets Karpenter's cache see a claim's disruption before Karpenter goes on. If the event comes
// later, a static pool counts the claim as running, deletes its replacement, and recovers only after a minute.
type unhurried struct {
	client.Client
	known *state.Cluster
}

func (c *unhurried) Status() client.SubResourceWriter {
	return unhurriedStatus{c.Client.Status(), c.known}
}

type unhurriedStatus struct {
	client.SubResourceWriter
	known *state.Cluster
}

func (s unhurriedStatus) Patch(ctx context.Context, object client.Object, patch client.Patch, options ...client.SubResourcePatchOption) error {
	err := s.SubResourceWriter.Patch(ctx, object, patch, options...)
	if claim, isClaim := object.(*karpv1.NodeClaim); err != nil || !isClaim || !isDisrupted(claim) {
		return err
	}
	return wait.PollUntilContextTimeout(ctx, 250*time.Millisecond, time.Minute, false, func(context.Context) (bool, error) {
		for node := range s.known.Nodes() {
			if node.NodeClaim != nil && node.NodeClaim.UID == object.GetUID() {
				return isDisrupted(node.NodeClaim) || node.NodeClaim.DeletionTimestamp != nil, nil
			}
		}
		return true, nil
	})
}

func isDisrupted(claim *karpv1.NodeClaim) bool {
	return claim.DeepCopy().StatusConditions().IsTrue(karpv1.ConditionTypeDisruptionReason)
}
