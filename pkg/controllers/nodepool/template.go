package nodepool

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/convert"
	"github.com/ironpool-dev/ironpool/internal/rendering"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

// additions are what the controller puts into a template. Each of them replaces the nodes when it changes.
type additions struct {
	machine karpenter.Machine
	// class, if set, is named in place of the pool's own.
	class string
}

// renderSparingNodes renders a pool. Unless the additions are urgent, it holds them as the live
// NodePool has them for as long as that leaves the template's hash, and so the nodes, alone.
func renderSparingNodes(
	pool *karpenterv1beta1.OpenshiftNodePool,
	live *karpv1.NodePool,
	wanted additions,
	urgent bool,
) (rendered *unstructured.Unstructured, held bool, err error) {
	if live != nil && !urgent {
		rendered, err := rendering.Like(pool, live)
		if err != nil {
			return nil, false, err
		}
		typed, err := convert.To[karpv1.NodePool](rendered)
		if err != nil {
			return nil, false, err
		}
		if typed.Hash() == live.Hash() {
			return rendered, true, nil
		}
	}
	if wanted.class != "" {
		pool = pool.DeepCopy()
		pool.Spec.Template.Spec.NodeClassRef.Name = wanted.class
	}
	rendered, err = karpenter.Render(pool, wanted.machine)
	return rendered, false, err
}

// renderUndone returns nil unless the pool's new spec is the one that its outdated nodes were launched for.
func renderUndone(pool *karpenterv1beta1.OpenshiftNodePool, live *karpv1.NodePool, p plan, now fleet) (*unstructured.Unstructured, error) {
	next, err := convert.To[karpv1.NodePool](p.nodePool)
	if err != nil || next.Hash() == live.Hash() {
		return nil, err
	}
	if p.decider == classDecides {
		return rendering.Undone(pool, next, now.claims, func(*karpv1.NodeClaim) bool { return true })
	}
	if asksForChange(pool, p.release, now) || (p.decider == tokenDecides && len(pool.Spec.Config) > 0) {
		return nil, nil
	}
	if p.decider == derivedClassDecides && onlyRenewsClass(live, next, pool.Spec.Template.Spec.NodeClassRef.Name) {
		return nil, nil
	}
	streams := now.streamsByProviderID()
	return rendering.Undone(pool, next, now.claims, func(claim *karpv1.NodeClaim) bool {
		adopted := claim.Labels[karpenterv1beta1.LabelOSStream] == ""
		runs, known := streams[claim.Status.ProviderID]
		return adopted && (!known || runs == p.machine.Stream) // or going back would undo a move
	})
}

// onlyRenewsClass says whether the template changes for new images or a new stub, which is no edit of the pool.
func onlyRenewsClass(live, next *karpv1.NodePool, baseName string) bool {
	kept := next.DeepCopy()
	kept.Spec.Template.Spec.NodeClassRef.Name = classOfNodePool(live)
	return kept.Hash() == live.Hash() && derivedStream(live, baseName) == derivedStream(next, baseName)
}
