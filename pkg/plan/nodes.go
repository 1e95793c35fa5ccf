package plan

import (
	"context"
	"errors"
	"fmt"

	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

func (p *planner) pool(ctx context.Context, s *step) error {
	want, wantErr := convert.To[karpenterv1beta1.OpenshiftNodePool](s.applied)
	nodePools, nodePoolsErr := p.nodePools()
	if err := errors.Join(wantErr, nodePoolsErr); err != nil {
		return err
	}
	entry, live := &s.Entry, nodePools[want.Name]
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
		return nil //nolint:nilerr // The entry has the error. The controller would leave the NodePool as it is.
	}
	if fault, isUsers := errors.AsType[*decision.Blocked](decided.Fault); isUsers {
		entry.Errors = append(entry.Errors, fault.Error())
	}
	class := want.Spec.Template.Spec.NodeClassRef
	err = p.compare(ctx, entry, change{live: live, next: decided.Next, why: decided.Why, class: karpv1.NodeClassReference{Group: class.Group, Kind: class.Kind, Name: class.Name}})
	p.checkReach(s, want, decided.Decider)
	return err
}

// checkReach fails a change of the config or the stream that would reach no node, since the pool's class decides what boots.
func (p *planner) checkReach(s *step, want *karpenterv1beta1.OpenshiftNodePool, decider decision.Decider) {
	if len(want.Spec.Config) > 0 && decider != decision.TokenDecides && len(s.causes("spec.config")) > 0 {
		s.fail(errReachesNoNode(want.Name))
	}
	asked, running := want.Spec.OSImageStream.Name, want.Status.OSImageStream.Name
	if decider != decision.ClassDecides || asked == "" || asked == running {
		return
	}
	class := p.planned[classOf(want)]
	mayBootAnother := s.Disrupts() || (class != nil && len(class.causes("spec")) > 0)
	if running != "" && !mayBootAnother && len(s.changed("spec.osImageStream")) > 0 {
		s.fail(fmt.Errorf("asking for %s would reach no node, since its class decides what boots: change the class's image too", asked))
		return
	}
	s.note("its class decides what boots, so asking for %s changes no node, and the class may boot another stream", asked)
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
func (p *planner) nodePool(ctx context.Context, s *step) error {
	next, nextErr := convert.To[karpv1.NodePool](s.applied)
	nodePools, nodePoolsErr := p.nodePools()
	if err := errors.Join(nextErr, nodePoolsErr); err != nil {
		return err
	}
	return p.compare(ctx, &s.Entry, change{live: nodePools[next.Name], next: next, why: decision.Edited, class: *next.Spec.Template.Spec.NodeClassRef})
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
	before, beforeErr := convert.Unstructured(&karpenterv1beta1.OpenshiftNodePool{Spec: has.Spec})
	after, afterErr := convert.Unstructured(&karpenterv1beta1.OpenshiftNodePool{Spec: wants})
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return err
	}
	entry.Adopts = true
	entry.Changes, err = ssa.Diff(before, after)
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
