package disruption

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/awslabs/operatorpkg/status"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
)

const nodesLimit corev1.ResourceName = "nodes"

// byLimits returns the pace that the limits leave room for. Karpenter starts a replacement before it ends the old node.
func (p Pool) byLimits(outdated []*karpv1.NodeClaim) (pace Pace, isLimited bool) {
	if len(outdated) == 0 {
		return Pace{}, false
	}
	limits, replicas := p.NodePool.Spec.Limits, p.NodePool.Spec.Replicas
	for _, name := range slices.Sorted(maps.Keys(limits)) {
		limit := limits[name]
		// A replacement is taken to be as large as the node that it replaces.
		used, needed := usage(name, p.Claims...), usage(name, outdated[0])
		if replicas != nil && name == nodesLimit {
			used = float64(*replicas) // More claims than that are replacements under way.
		}
		if needed == 0 {
			continue
		}
		room := int(min(max(0, (limit.AsApproximateFloat64()-used)/needed), math.MaxInt32))
		if isLimited && room >= pace.AtOnce {
			continue
		}
		field := fmt.Sprintf("%s.%s", LimitsField, name)
		pace, isLimited = Pace{AtOnce: room, Text: fmt.Sprintf("%d at a time, by the room under %s", room, field)}, true
		if room == 0 {
			// A dynamic pool may yet get room, or find some elsewhere for its pods.
			pace.Forever, pace.Field = replicas != nil, field
			pace.Text = fmt.Sprintf("blocked by %s: the pool is at that limit, and Karpenter starts a replacement first", field)
		}
	}
	return pace, isLimited
}

func usage(name corev1.ResourceName, claims ...*karpv1.NodeClaim) (total float64) {
	if name == nodesLimit {
		return float64(len(claims))
	}
	for _, claim := range claims {
		capacity := claim.Status.Capacity[name]
		total += capacity.AsApproximateFloat64()
	}
	return total
}

// Shortfall says why a static pool can never reach its replicas, or returns "".
func Shortfall(nodePool *karpv1.NodePool) string {
	limit, limited := nodePool.Spec.Limits[nodesLimit]
	replicas := ptr.Deref(nodePool.Spec.Replicas, 0)
	if !limited || replicas == 0 || limit.CmpInt64(replicas) >= 0 {
		return ""
	}
	return fmt.Sprintf("spec.limits.nodes is %s, so the pool can never reach its %d replicas", limit.String(), replicas)
}

// Expiry says when the first of some claims goes whatever blocks its replacement, or returns "".
func Expiry(claims []*karpv1.NodeClaim) string {
	var first time.Time
	var after time.Duration
	for _, claim := range claims {
		lifetime := claim.Spec.ExpireAfter.Duration
		if lifetime != nil && (first.IsZero() || claim.CreationTimestamp.Add(*lifetime).Before(first)) {
			first, after = claim.CreationTimestamp.Add(*lifetime), *lifetime
		}
	}
	if first.IsZero() {
		return ""
	}
	return fmt.Sprintf("running nodes keep the expireAfter that they were launched with, and no budget holds an expiry back: the first goes after %s, on %s",
		after, first.UTC().Format("2 Jan 15:04 UTC"))
}

// LaunchFailure says why a claim has no machine, or returns "".
func LaunchFailure(claims []*karpv1.NodeClaim) string {
	for _, claim := range claims {
		launched := claim.StatusConditions(status.WithObservedOnly()).Get(karpv1.ConditionTypeLaunched)
		if launched != nil && !launched.IsTrue() && launched.Reason != "AwaitingReconciliation" && claim.DeletionTimestamp == nil {
			return fmt.Sprintf("NodeClaim %s fails to launch: %s", claim.Name, cmp.Or(launched.Message, launched.Reason))
		}
	}
	return ""
}
