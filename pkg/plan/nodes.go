package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/convert"
	"github.com/ironpool-dev/ironpool/internal/decision"
	"github.com/ironpool-dev/ironpool/internal/disruption"
	"github.com/ironpool-dev/ironpool/internal/fielddiff"
	"github.com/ironpool-dev/ironpool/internal/marks"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

func (p *planner) pool(ctx context.Context, entry *Entry, applied *unstructured.Unstructured) error {
	want, err := convert.To[karpenterv1beta1.OpenshiftNodePool](applied)
	if err != nil {
		return err
	}
	live, err := orNil(p.karpenter.NodePools().Get(ctx, want.Name, metav1.GetOptions{}))
	if err != nil {
		return err
	}
	decided, err := p.decide(ctx, want, live)
	if err != nil {
		return err
	}
	if decided.Adopts {
		if err := adopt(entry, want, live); err != nil {
			return err
		}
	}
	if decided.Blocked != nil {
		entry.Errors = append(entry.Errors, describeBlock(decided.Blocked)...)
		return nil // The controller would leave the NodePool as it is.
	}
	if fault, isUsers := errors.AsType[*decision.Blocked](decided.Fault); isUsers {
		entry.Errors = append(entry.Errors, fault.Error())
	}
	return p.compare(entry, live, decided.Next, decided.Why)
}

// describeBlock returns one message for each thing that the user must mend.
func describeBlock(blocked *decision.Blocked) (messages []string) {
	if blocked.Reason == karpenterv1beta1.ReasonNameConflict {
		return []string{"name conflict: " + blocked.Error()}
	}
	faults, isList := errors.AsType[utilerrors.Aggregate](blocked.Cause)
	if !isList {
		return []string{blocked.Error()}
	}
	for _, fault := range faults.Errors() {
		messages = append(messages, fault.Error())
	}
	return messages
}

// nodePool is for one of Karpenter's own that is applied directly.
func (p *planner) nodePool(ctx context.Context, entry *Entry, applied *unstructured.Unstructured) error {
	next, err := convert.To[karpv1.NodePool](applied)
	if err != nil {
		return err
	}
	live, err := orNil(p.karpenter.NodePools().Get(ctx, next.Name, metav1.GetOptions{}))
	if err != nil {
		return err
	}
	return p.compare(entry, live, next, decision.Edited)
}

// compare adds the effects of going from live, which may be nil, to next.
func (p *planner) compare(entry *Entry, live, next *karpv1.NodePool, why decision.Why) error {
	if live != nil {
		claims, err := p.claims()
		if err != nil {
			return err
		}
		replace(entry, live, next, why, staying(claims[live.Name]))
	}
	scale(entry, live, next)
	return nil
}

// adopt makes the entry's changes those against the NodePool.
func adopt(entry *Entry, want *karpenterv1beta1.OpenshiftNodePool, live *karpv1.NodePool) error {
	has, err := karpenter.FromNodePool(live)
	if err != nil {
		return err
	}
	wants, err := respelled(want)
	if err != nil {
		return err
	}
	before, beforeErr := convert.To[map[string]any](has.Spec)
	after, afterErr := convert.To[map[string]any](wants)
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return err
	}
	changes, err := fielddiff.Between(".spec", *before, *after)
	entry.Adopts, entry.Changes = true, nil
	for _, change := range changes {
		entry.Changes = append(entry.Changes, ssa.Change(change))
	}
	return err
}

// respelled returns a pool's spec as it reads back from a NodePool, where 10h has become 10h0m0s.
func respelled(pool *karpenterv1beta1.OpenshiftNodePool) (karpenterv1beta1.OpenshiftNodePoolSpec, error) {
	nodePool, err := karpenter.ToNodePool(pool, karpenter.Machine{})
	if err != nil {
		return pool.Spec, err
	}
	again, err := karpenter.FromNodePool(nodePool)
	if err != nil {
		return pool.Spec, err
	}
	again.Spec.OSImageStream, again.Spec.Config = pool.Spec.OSImageStream, pool.Spec.Config
	return again.Spec, nil
}

const requirementsField = "spec.template.spec.requirements"

// hashCauses returns the fields that give the NodePool a new template.
func hashCauses(entry *Entry, why decision.Why) []string {
	changed := entry.changed("spec.template", "spec.osImageStream", "spec.config")
	changed = slices.DeleteFunc(changed, func(field string) bool { return field == requirementsField })
	if len(changed) > 0 {
		return changed
	}
	// No field of the pool changed, so the cause is an object that it names, such as its class or a ConfigMap.
	switch why {
	case decision.NewConfig:
		return []string{"spec.config"}
	case decision.NewStream:
		return []string{"spec.osImageStream"}
	default:
		return []string{"spec.template.spec.nodeClassRef"}
	}
}

// replace adds the claims that next outdates and live does not.
// Those that are outdated already count if only a budget of 0 has kept them until now.
func replace(entry *Entry, live, next *karpv1.NodePool, why decision.Why, claims []*karpv1.NodeClaim) {
	liveHash, nextHash, hashed := live.Hash(), next.Hash(), hashCauses(entry, why)
	meetsLive, meetsNext := marks.MeetsRequirements(live), marks.MeetsRequirements(next)
	pace := disruption.PaceOf(next.Spec.Disruption.Budgets, len(claims))
	unblocks := !pace.Forever && disruption.PaceOf(live.Spec.Disruption.Budgets, len(claims)).Forever
	var replaced []string
	causes := sets.New[string]()
	for _, claim := range claims {
		hash := claim.Annotations[karpv1.NodePoolHashAnnotationKey]
		if claim.Annotations[karpv1.NodePoolHashVersionAnnotationKey] != karpv1.NodePoolHashVersion {
			hash = liveHash // it is by another release's formula, and Karpenter will renew it
		}
		var because []string
		if hash != nextHash {
			because = append(because, hashed...)
		}
		if !meetsNext(claim) {
			because = append(because, requirementsField)
		}
		byClass := marks.DriftedByItsClass(claim)
		outdatedNow, outdatedNext := byClass || hash != liveHash || !meetsLive(claim), byClass || len(because) > 0
		if !outdatedNext || (outdatedNow && !unblocks) {
			continue
		}
		if outdatedNow {
			because = []string{"spec.disruption.budgets"}
		}
		replaced = append(replaced, claim.Name)
		causes.Insert(because...)
	}
	count := min(len(replaced), int(ptr.Deref(next.Spec.Replicas, math.MaxInt32)))
	if count > 0 {
		entry.add(Detail{
			Effect: ReplacesNodes, Count: count, NodeClaims: replaced, Fields: sets.List(causes),
			Summary: fmt.Sprintf("replaces %d of %d nodes, %s", count, len(claims), pace.Text),
		})
	}
}

// scale is for static pools. How many nodes a dynamic one has is up to its pods.
func scale(entry *Entry, live, next *karpv1.NodePool) {
	if next.Spec.Replicas == nil {
		return
	}
	var from int64
	if live != nil {
		from = ptr.Deref(live.Spec.Replicas, 0)
	}
	to, causes := *next.Spec.Replicas, []string{"spec.replicas"}
	if limit, limited := next.Spec.Limits["nodes"]; limited && to > from {
		to = max(from, min(to, limit.Value()))
	}
	switch {
	case to < from:
		entry.add(
			Detail{
				Effect:  RemovesNodes,
				Count:   int(from - to),
				Fields:  causes,
				Summary: fmt.Sprintf("removes %d of %d nodes, whatever the budgets", from-to, from),
			},
		)
	case to > from:
		entry.add(Detail{Effect: AddsNodes, Count: int(to - from), Fields: causes, Summary: fmt.Sprintf("adds %d nodes", to-from)})
	}
}
