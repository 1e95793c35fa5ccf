package plan

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/awslabs/operatorpkg/status"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
	"github.com/ironpool-dev/ironpool/internal/fleet/disruption"
	"github.com/ironpool-dev/ironpool/internal/fleet/drift"
)

// change is a NodePool on its way from live, which may be nil, to next.
type change struct {
	live, next *karpv1.NodePool
	why        decision.Why
	// class is the one that the file names.
	class karpv1.NodeClassReference
	// isClassMissing says that neither the cluster nor the files have it.
	isClassMissing bool
	claims         []*karpv1.NodeClaim
	nodes          []*corev1.Node
}

// compare adds the effects of a change, and notes what would hold it back.
func (p *planner) compare(ctx context.Context, entry *Entry, c change) (err error) {
	claims, claimsErr := p.claims()
	nodes, nodesErr := p.nodes()
	if err := errors.Join(claimsErr, nodesErr); err != nil {
		return err
	}
	c.claims, c.nodes = drift.Staying(claims[c.next.Name]), nodes[c.next.Name]
	if c.isClassMissing, err = p.isClassMissing(ctx, c.class); c.isClassMissing {
		// A class that was rendered or derived from it may have outlived it, and Karpenter reads that one.
		c.isClassMissing, err = p.isClassMissing(ctx, *c.next.Spec.Template.Spec.NodeClassRef)
	}
	if c.isClassMissing {
		entry.note("there is no %s %q on the cluster or in the files, so the pool will get no node", c.class.Kind, c.class.Name)
	}
	for _, hold := range []string{disruption.Shortfall(c.next), disruption.LaunchFailure(c.claims)} {
		if hold != "" {
			entry.note("%s", hold)
		}
	}
	if c.live != nil {
		c.replace(entry)
		c.consolidate(entry)
	}
	c.scale(entry)
	return err
}

// isClassMissing is false for a class that it may not look for.
func (p *planner) isClassMissing(ctx context.Context, class karpv1.NodeClassReference) (bool, error) {
	key := objectKey{kind: class.GroupKind(), name: class.Name}
	if planned := p.planned[key]; planned != nil {
		return planned.Action == Deleted, nil
	}
	resources, err := p.resourcesOf(func(kind schema.GroupKind) bool { return kind == key.kind })
	if err != nil || len(resources) == 0 {
		return err == nil, err
	}
	found, err := p.find(ctx, resources[0], key)
	if apierrors.IsForbidden(err) {
		return false, nil
	}
	return found == nil && err == nil, err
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

// replace adds the claims that next outdates and live does not. Those that are outdated already count
// if the change lifts what has kept them until now.
func (c change) replace(entry *Entry) {
	edit := drift.Between(c.live, c.next)
	var newly, still []*karpv1.NodeClaim
	causes := sets.New[string]()
	for _, claim := range c.claims {
		var because []string
		if edit.LeavesOtherTemplate(claim) {
			because = hashCauses(entry, c.why)
		}
		if edit.After.FailsRequirements(claim) {
			because = append(because, requirementsField)
		}
		wasOutdated := edit.Before.HasOtherTemplate(claim) || edit.Before.FailsRequirements(claim)
		if drift.IsMarkedForItsClass(claim) || (wasOutdated && len(because) > 0) {
			still = append(still, claim)
		} else if len(because) > 0 {
			newly = append(newly, claim)
			causes.Insert(because...)
		}
	}

	replaced := newly
	if lifted := c.lifted(entry, still); len(lifted) > 0 {
		replaced = slices.Concat(newly, still)
		causes.Insert(lifted...)
	}
	count := min(len(replaced), int(ptr.Deref(c.next.Spec.Replicas, math.MaxInt32)))
	if count == 0 {
		return
	}
	pace := c.paceOf(c.next, replaced)
	if c.isClassMissing {
		pace = disruption.Pace{Text: "blocked, since its class does not exist"}
	}
	detail := Detail{Effect: ReplacesNodes, Count: count, Fields: sets.List(causes)}
	detail.Summary = fmt.Sprintf("replaces %d of %d nodes, %s", count, len(c.claims), pace.Text)
	detail.NodeClaims = namesOf(replaced)
	entry.add(detail)
	if expiry := disruption.Expiry(replaced); expiry != "" && (pace.AtOnce == 0 || causes.Has("spec.template.spec.expireAfter")) {
		entry.note("%s", expiry)
	}
}

func (c change) paceOf(nodePool *karpv1.NodePool, outdated []*karpv1.NodeClaim) disruption.Pace {
	return disruption.Pool{NodePool: nodePool, Claims: c.claims, Nodes: c.nodes}.Pace(outdated)
}

// lifted returns the fields whose change lets some claims be replaced that are outdated already.
func (c change) lifted(entry *Entry, outdated []*karpv1.NodeClaim) []string {
	if len(outdated) == 0 || c.isClassMissing || c.paceOf(c.next, outdated).Forever {
		return nil
	}
	if before := c.paceOf(c.live, outdated); before.Forever {
		if changed := entry.changed(before.Field, "spec.replicas"); before.Field != disruption.BudgetsField && len(changed) > 0 {
			return changed
		}
		return []string{before.Field}
	}

	var fields []string
	if disruption.OpensSooner(c.next.Spec.Disruption.Budgets, c.live.Spec.Disruption.Budgets, karpv1.DisruptionReasonDrifted) {
		fields = append(fields, disruption.BudgetsField)
	}

	// In a dynamic pool, only Karpenter knows how large a replacement is. So any more room may be what it has waited for.
	for name, old := range c.live.Spec.Limits {
		if limit, stays := c.next.Spec.Limits[name]; c.live.Spec.Replicas == nil && (!stays || limit.Cmp(old) > 0) {
			fields = append(fields, disruption.LimitsField+"."+string(name))
		}
	}

	// A pool that could launch nothing may be able to with its new template.
	class := c.live.StatusConditions(status.WithObservedOnly()).Get(karpv1.ConditionTypeNodeClassReady)
	isStalled := class.IsFalse() || disruption.LaunchFailure(c.claims) != "" || (c.live.Spec.Replicas == nil && len(c.live.Spec.Limits) > 0)
	if isStalled {
		fields = append(fields, entry.changed("spec.template")...)
	}
	return fields
}

// consolidate is for dynamic pools. Which of their nodes can go is up to their pods.
func (c change) consolidate(entry *Entry) {
	if causes := disruption.WidensConsolidation(c.live, c.next); len(causes) > 0 && len(c.claims) > 0 {
		summary := fmt.Sprintf("may remove up to %d nodes, which consolidation has left alone until now", len(c.claims))
		entry.add(Detail{Effect: RemovesNodes, Count: len(c.claims), May: true, Fields: causes, Summary: summary})
	}
}

// scale is for static pools. How many nodes a dynamic one has is up to its pods.
func (c change) scale(entry *Entry) {
	if c.next.Spec.Replicas == nil {
		return
	}
	var asked, from int64
	if c.live != nil {
		asked = ptr.Deref(c.live.Spec.Replicas, 0)
		from = withinLimit(c.live, int64(len(c.claims)), asked)
	}
	to, causes := withinLimit(c.next, from, *c.next.Spec.Replicas), []string{"spec.replicas"}
	if asked == *c.next.Spec.Replicas {
		causes = []string{"spec.limits.nodes"}
	}
	if to < from {
		summary := fmt.Sprintf("removes %d of %d nodes, whatever the budgets", from-to, from)
		entry.add(Detail{Effect: RemovesNodes, Count: int(from - to), Fields: causes, Summary: summary})
	}
	if to > from {
		entry.add(Detail{Effect: AddsNodes, Count: int(to - from), Fields: causes, Summary: fmt.Sprintf("adds %d nodes", to-from)})
	}
}

// withinLimit returns how many nodes a static pool comes to have. A limit stops it from growing, and removes none.
func withinLimit(nodePool *karpv1.NodePool, has, replicas int64) int64 {
	if limit, limited := nodePool.Spec.Limits["nodes"]; limited && replicas > has {
		return max(has, min(replicas, limit.Value()))
	}
	return replicas
}
