package plan

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
	"github.com/ironpool-dev/ironpool/internal/fleet/disruption"
	"github.com/ironpool-dev/ironpool/internal/fleet/drift"
	"github.com/ironpool-dev/ironpool/internal/fleet/input"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/sdk/marks"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

// asNodePool returns a plain NodePool as it is, and a pool as it renders with nothing of the controller's added.
func asNodePool(object *unstructured.Unstructured) (*karpv1.NodePool, error) {
	if input.IsNodePool(object) {
		return convert.To[karpv1.NodePool](object)
	}
	pool, err := convert.To[karpenterv1beta1.OpenshiftNodePool](object)
	if err != nil {
		return nil, err
	}
	return karpenter.ToNodePool(pool, karpenter.Machine{})
}

func (c comparison) pool(s *step) error {
	next, err := asNodePool(s.applied)
	if err != nil || next.Spec.Template.Spec.NodeClassRef == nil {
		return err
	}
	if err := judgeBootOffline(s, next); err != nil {
		return err
	}
	if s.isNew() {
		if _, adopts := s.file.GetAnnotations()[karpenterv1beta1.AnnotationAdopt]; adopts && !c.hasSameNodePool(next) {
			s.may(ReplacesNodes, "may replace the nodes of the NodePool that it adopts, if that differs", "spec")
		}
		scaleOffline(s, 0, next)
		return nil
	}
	live, err := asNodePool(s.stored)
	if err != nil {
		return err
	}

	pace := disruption.DescribeBudgets(next.Spec.Disruption.Budgets)
	switch {
	case live.Hash() != next.Hash():
		s.add(Detail{Effect: ReplacesNodes, Fields: hashCauses(&s.Entry, decision.Edited), Summary: fmt.Sprintf("replaces every node of %s, %s", s.Name, pace)})
	case drift.Narrows(live, next):
		s.may(ReplacesNodes, fmt.Sprintf("may replace the nodes of %s that the requirements no longer allow, %s", s.Name, pace), requirementsField)
	default:
		s.may(ReplacesNodes, fmt.Sprintf("may replace nodes of %s that are outdated, and have been held until now", s.Name), liftedOffline(live, next)...)
	}
	s.may(RemovesNodes, fmt.Sprintf("may remove nodes of %s, which consolidation has left alone until now", s.Name), disruption.WidensConsolidation(live, next)...)
	scaleOffline(s, ptr.Deref(live.Spec.Replicas, 0), next)
	return nil
}

// hasSameNodePool says whether the base has a NodePool whose nodes a new pool would keep.
func (c comparison) hasSameNodePool(next *karpv1.NodePool) bool {
	return slices.ContainsFunc(c.steps, func(s *step) bool {
		if s.stored == nil || !input.IsNodePool(s.stored) || s.Name != next.Name {
			return false
		}
		live, err := asNodePool(s.stored)
		return err == nil && equality.Semantic.DeepEqual(live.Spec.Replicas, next.Spec.Replicas) && live.Hash() == next.Hash() && !drift.Narrows(live, next)
	})
}

// judgeBootOffline is for a pool's stream and config. Only the cluster knows which stream runs, and whether a class is one to derive from.
func judgeBootOffline(s *step, next *karpv1.NodePool) error {
	if input.IsNodePool(s.applied) {
		return nil
	}
	pool, err := convert.To[karpenterv1beta1.OpenshiftNodePool](s.applied)
	if err != nil {
		return err
	}
	causes := s.changed("spec.osImageStream", "metadata.annotations."+karpenterv1beta1.AnnotationClassDecides)
	if !marks.DecidesAlone(next.Spec.Template.Spec.NodeClassRef.GroupKind()) {
		causes = append(causes, s.changed("spec.config")...)
	} else if len(pool.Spec.Config) > 0 && len(s.causes("spec.config")) > 0 {
		s.fail(errReachesNoNode(s.Name))
	}
	s.may(ReplacesNodes, fmt.Sprintf("may replace every node of %s, %s", s.Name, disruption.DescribeBudgets(next.Spec.Disruption.Budgets)), causes...)
	return nil
}

// liftedOffline returns the fields that have kept Karpenter from replacing any node, and no longer do.
func liftedOffline(live, next *karpv1.NodePool) (causes []string) {
	if disruption.OpensSooner(next.Spec.Disruption.Budgets, live.Spec.Disruption.Budgets, karpv1.DisruptionReasonDrifted) {
		causes = append(causes, disruption.BudgetsField)
	}
	isFull := func(nodePool *karpv1.NodePool) bool {
		limit, isLimited := nodePool.Spec.Limits["nodes"]
		return isLimited && nodePool.Spec.Replicas != nil && limit.CmpInt64(*nodePool.Spec.Replicas) <= 0
	}
	if isFull(live) && !isFull(next) {
		causes = append(causes, "spec.limits.nodes")
	}
	return causes
}

func scaleOffline(s *step, from int64, next *karpv1.NodePool) {
	to, causes := ptr.Deref(next.Spec.Replicas, from), []string{"spec.replicas"}
	if to < from {
		s.add(Detail{Effect: RemovesNodes, Fields: causes, Summary: fmt.Sprintf("scales %s down from %d nodes to %d, whatever the budgets", s.Name, from, to)})
	}
	if to > from {
		s.add(Detail{Effect: AddsNodes, Fields: causes, Summary: fmt.Sprintf("scales %s up from %d nodes to %d", s.Name, from, to)})
	}
}

func (c comparison) class(s *step) error {
	if s.isNew() {
		return nil
	}
	edit, err := drift.BetweenClasses(s.stored, s.applied)
	if err != nil {
		return err
	}
	// A pool may have a class that is derived from this one, with images and user data of its own.
	_, isBase := s.stored.GetAnnotations()[karpenterv1beta1.AnnotationMachineConfigPools]
	verdict, causes := edit.Judge(nil)
	if inherited, _ := edit.Without(decision.BootFields()...).Judge(nil); isBase && inherited < verdict {
		verdict = drift.MayBeReplaced
	}
	if annotations := s.changed("metadata.annotations." + karpenterv1beta1.GroupName); len(annotations) > 0 && verdict != drift.IsReplaced {
		verdict, causes = drift.MayBeReplaced, append(causes, annotations...)
	}
	return c.replaceUsers(s, verdict, causes)
}

func (c comparison) configMap(s *step) error {
	if s.Name == decision.BootImagesName {
		s.may(ReplacesNodes, "may replace every node of each pool with a derived class", imageCauses(s)...)
		return nil
	}
	users := c.dependentsOf(s.key())
	if len(s.changed("data.config", "binaryData.config")) == 0 || len(users) == 0 {
		return nil
	}
	for _, user := range users {
		nodePool, err := asNodePool(user.applied)
		if err != nil {
			return err
		}
		if marks.DecidesAlone(nodePool.Spec.Template.Spec.NodeClassRef.GroupKind()) {
			s.fail(errReachesNoNode(user.Name))
		}
	}
	return c.replaceUsers(s, drift.MayBeReplaced, configCauses(s))
}

// replaceUsers names the pools of the files that use an object. If there is none, those that do are in other files.
func (c comparison) replaceUsers(s *step, verdict drift.Verdict, causes []string) error {
	if verdict == drift.Stays {
		return nil
	}
	detail, users := Detail{Effect: ReplacesNodes, May: verdict == drift.MayBeReplaced, Fields: causes}, c.dependentsOf(s.key())
	if len(users) == 0 {
		detail.Summary = verbFor(verdict) + " every node of each pool that uses it"
		s.add(detail)
	}
	for _, user := range users {
		nodePool, err := asNodePool(user.applied)
		if err != nil {
			return err
		}
		detail.Pools = []string{user.Name}
		detail.Summary = fmt.Sprintf("%s every node of %s, %s", verbFor(verdict), user.Name, disruption.DescribeBudgets(nodePool.Spec.Disruption.Budgets))
		s.add(detail)
	}
	return nil
}
