package plan

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/awslabs/operatorpkg/status"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/convert"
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
	if live != nil && !metav1.IsControlledBy(live, want) {
		if err := adopt(entry, want, live); err != nil {
			return err
		}
	}
	next, moves, err := p.render(ctx, want, live)
	if err != nil {
		return err
	}
	for _, fault := range karpenter.Check(next) {
		entry.Errors = append(entry.Errors, fault.Error())
	}
	if len(entry.Errors) > 0 {
		return nil // the controller would leave the NodePool as it is
	}
	return p.compare(entry, live, next, moves)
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
	return p.compare(entry, live, next, false)
}

// compare adds the effects of going from live, which may be nil, to next.
func (p *planner) compare(entry *Entry, live, next *karpv1.NodePool, moves bool) error {
	if live != nil {
		claims, err := p.claims()
		if err != nil {
			return err
		}
		replace(entry, live, next, moves, claims[live.Name])
	}
	scale(entry, live, next)
	return nil
}

func adopt(entry *Entry, want *karpenterv1beta1.OpenshiftNodePool, live *karpv1.NodePool) error {
	if owner := metav1.GetControllerOf(live); owner != nil {
		return fmt.Errorf("name conflict: NodePool %q belongs to %s %q", live.Name, owner.Kind, owner.Name)
	}
	if want.Annotations[karpenterv1beta1.AnnotationAdopt] != "true" {
		return fmt.Errorf(
			`name conflict: NodePool %q already exists; to adopt it, annotate this pool %s: "true"`,
			live.Name,
			karpenterv1beta1.AnnotationAdopt,
		)
	}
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

// listClaims returns, by NodePool, those that are not already going.
func (p *planner) listClaims(ctx context.Context) (map[string][]karpv1.NodeClaim, error) {
	list, err := orNil(p.karpenter.NodeClaims().List(ctx, metav1.ListOptions{}))
	if err != nil || list == nil {
		return nil, err
	}
	claims := map[string][]karpv1.NodeClaim{}
	for _, claim := range list.Items {
		if pool := claim.Labels[karpv1.NodePoolLabelKey]; claim.DeletionTimestamp == nil {
			claims[pool] = append(claims[pool], claim)
		}
	}
	return claims, nil
}

const requirementsField = "spec.template.spec.requirements"

// hashCauses returns the fields for which every node would go. If none changes, it is what a field refers to that does.
func hashCauses(entry *Entry, live, next *karpv1.NodePool) []string {
	changed := entry.changed("spec.template", "spec.osImageStream", "spec.config")
	changed = slices.DeleteFunc(changed, func(field string) bool { return field == requirementsField })
	switch {
	case len(changed) > 0:
		return changed
	case karpenter.MachineOf(live).ConfigHash != karpenter.MachineOf(next).ConfigHash:
		return []string{"spec.config"}
	}
	return []string{"spec.template.spec.nodeClassRef"}
}

// driftedByItsClass says whether the provider has found a claim outdated, which no edit of the NodePool's requirements mends.
func driftedByItsClass(claim *karpv1.NodeClaim) bool {
	drifted := claim.StatusConditions(status.WithObservedOnly()).Get(karpv1.ConditionTypeDrifted)
	return drifted.IsTrue() && drifted.Reason != "NodePoolDrifted" && drifted.Reason != "RequirementsDrifted"
}

// replace adds the claims that next outdates and live does not. If the pool moves to another stream, that is all of them.
// Those that are outdated already count if only a budget of 0 has kept them until now.
func replace(entry *Entry, live, next *karpv1.NodePool, moves bool, claims []karpv1.NodeClaim) {
	liveHash, nextHash, hashed := live.Hash(), next.Hash(), hashCauses(entry, live, next)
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
		if moves || hash != nextHash {
			because = append(because, hashed...)
		}
		if !meetsNext(&claim) {
			because = append(because, requirementsField)
		}
		byClass := driftedByItsClass(&claim)
		outdatedNow, outdatedNext := byClass || hash != liveHash || !meetsLive(&claim), byClass || len(because) > 0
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
