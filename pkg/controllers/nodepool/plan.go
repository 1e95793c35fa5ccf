package nodepool

import (
	"cmp"
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/convert"
	"github.com/ironpool-dev/ironpool/internal/marks"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

// decider is who decides what a pool's machines boot. The pool's class settles that.
type decider int

const (
	// classDecides is for an OpenshiftEC2NodeClass or a plain EC2NodeClass. Those read nothing of ours.
	classDecides decider = iota
	// derivedClassDecides is for an EC2NodeClass that names MachineConfigPools.
	derivedClassDecides
	// tokenDecides is for any other kind, whose controller may read the label, the hash and the token.
	tokenDecides
)

// plan is what is to be written for a pool.
type plan struct {
	decider decider
	release string
	// machine is what the pool asks for. Unless resolved is set, it is only what its NodePool had.
	machine  karpenter.Machine
	resolved bool
	// fault is why the stream or config cannot be used, where that does not keep the pool from being rendered.
	fault error
	// askedStream is the stream that new nodes must run, or "" if any will do.
	askedStream string
	// class is the derived class that nodePool names, if any.
	class    *unstructured.Unstructured
	nodePool *unstructured.Unstructured
}

// decide makes the plan for a pool. It writes nothing.
func (r *reconciler) decide(
	ctx context.Context,
	pool *karpenterv1beta1.OpenshiftNodePool,
	live *karpv1.NodePool,
	now fleet,
) (p plan, err error) {
	class := pool.Spec.Template.Spec.NodeClassRef
	var base *unstructured.Unstructured
	if isEC2(class) {
		if base, err = r.classes.base(ctx, class.Name, live); err != nil {
			return plan{}, err
		}
	}
	var wanted additions
	var urgent bool
	switch {
	case base != nil:
		p, wanted, urgent, err = r.planForDerivedClass(pool, base, live, now)
	case isEC2(class) || (class.Group == karpenterv1beta1.GroupName && class.Kind == karpenterv1beta1.KindOpenshiftEC2NodeClass):
		p = r.planForClass(pool, now)
	default:
		p, wanted, urgent, err = r.planForToken(pool, live, now)
	}
	if err != nil {
		return plan{}, err
	}

	var held bool
	var undone *unstructured.Unstructured
	if p.nodePool, held, err = renderSparingNodes(pool, live, wanted, urgent); err != nil {
		return plan{}, err
	}
	if !held && live != nil {
		if undone, err = renderUndone(pool, live, p, now); err != nil {
			return plan{}, err
		}
		if undone != nil {
			p.nodePool, held = undone, true
		}
	}
	p.askedStream = cmp.Or(pool.Spec.OSImageStream.Name, wanted.machine.Stream)
	if held {
		p.class = nil
	}
	if held && (p.decider != tokenDecides || undone != nil || karpenter.MachineOf(live).Stream == "") {
		p.askedStream = pool.Spec.OSImageStream.Name // nothing of ours chooses these nodes' stream yet
	}
	if p.askedStream != "" && p.decider != tokenDecides {
		p.nodePool.SetAnnotations(map[string]string{marks.AskedStream: p.askedStream})
	}
	return p, checkRendered(p.nodePool)
}

// planForClass never fails: nothing that it resolves reaches a node, so nothing may hold the pool up.
func (r *reconciler) planForClass(pool *karpenterv1beta1.OpenshiftNodePool, now fleet) plan {
	p := plan{decider: classDecides}
	release, err := r.inputs.release()
	if err != nil || release.version == "" {
		return p // there is no token without a release
	}
	p.release = release.version
	p.machine, p.fault = r.inputs.resolve(pool, p.release, now, karpenter.Machine{})
	p.resolved = p.fault == nil
	return p
}

// planForToken also returns what to add to the template, and whether that is worth replacing the nodes for.
func (r *reconciler) planForToken(
	pool *karpenterv1beta1.OpenshiftNodePool,
	live *karpv1.NodePool,
	now fleet,
) (plan, additions, bool, error) {
	last := karpenter.MachineOf(live)
	p := plan{decider: tokenDecides, machine: last}
	release, err := r.inputs.release()
	switch {
	case err != nil:
		return p, additions{}, false, &blocked{reason: karpenterv1beta1.ReasonAwaitingRelease, cause: err}
	case release.version == "" && (pool.Spec.OSImageStream.Name != "" || len(pool.Spec.Config) > 0):
		return p, additions{}, false, streamsOff("osImageStream and config")
	case release.version == "":
		return p, additions{machine: last}, false, nil // taking them away would replace every node
	}
	p.release, p.resolved = release.version, true
	if p.machine, err = r.inputs.resolve(pool, p.release, now, last); err != nil {
		return p, additions{}, false, err
	}
	urgent := p.machine != last
	if last.ConfigHash == "" {
		urgent = asksForChange(pool, p.release, now) || len(pool.Spec.Config) > 0
	}
	return p, additions{machine: p.machine}, urgent, nil
}

// planForDerivedClass puts no hash on the template. The class's name changes with all that a machine
// boots from, so a hash could only replace the nodes a second time.
func (r *reconciler) planForDerivedClass(
	pool *karpenterv1beta1.OpenshiftNodePool,
	base *unstructured.Unstructured,
	live *karpv1.NodePool,
	now fleet,
) (plan, additions, bool, error) {
	p := plan{decider: derivedClassDecides, resolved: true}
	release, err := r.inputs.release()
	if err != nil {
		return p, additions{}, false, &blocked{reason: karpenterv1beta1.ReasonAwaitingRelease, cause: err}
	}
	if p.release = release.version; p.release == "" {
		return p, additions{}, false, streamsOff("a class with " + karpenterv1beta1.AnnotationMachineConfigPools)
	}
	last := karpenter.Machine{Stream: derivedStream(live, base.GetName())}
	if p.machine, err = r.inputs.resolve(pool, p.release, now, last); err != nil {
		return p, additions{}, false, err
	}
	// An upgrade changes the images and the stub at different times, so both wait for its end.
	keep := ""
	if release.upgrading && last.Stream == p.machine.Stream {
		keep = classOfNodePool(live)
	}
	if p.class, err = r.classes.derive(base, p.machine.Stream, p.release, keep); err != nil {
		return p, additions{}, false, err
	}
	// A NodePool that names the base itself stays on it only to spare its nodes.
	urgent := last.Stream != "" || asksForChange(pool, p.release, now) || len(now.claims) == 0
	return p, additions{machine: karpenter.Machine{Stream: p.machine.Stream}, class: p.class.GetName()}, urgent, nil
}

// asksForChange says whether nodes that were launched without our say are no longer what the pool wants.
func asksForChange(pool *karpenterv1beta1.OpenshiftNodePool, release string, now fleet) bool {
	requested := pool.Spec.OSImageStream.Name
	return (requested != "" && requested != now.observed) || (pool.Status.Release != "" && pool.Status.Release != release)
}

func streamsOff(what string) error {
	const cause = "the cluster has no ClusterVersion and the controller no --release"
	return invalid(fmt.Errorf("OS image streams are off, so %s cannot be used: %s", what, cause))
}

func checkRendered(rendered *unstructured.Unstructured) error {
	nodePool, err := convert.To[karpv1.NodePool](rendered)
	if err != nil {
		return err
	}
	if faults := karpenter.Check(nodePool); len(faults) > 0 {
		return &blocked{reason: karpenterv1beta1.ReasonInvalidSpec, cause: faults.ToAggregate()}
	}
	return nil
}
