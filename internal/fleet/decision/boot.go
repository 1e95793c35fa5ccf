package decision

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/sdk/marks"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

// Decider is who decides what a pool's machines boot. The pool's class settles that.
type Decider int

const (
	// ClassDecides is for a class that reads nothing of ours.
	ClassDecides Decider = iota
	// DerivedClassDecides is for an EC2NodeClass that names MachineConfigPools.
	DerivedClassDecides
	// TokenDecides is for a kind that we do not know, whose controller may read the label, the hash and the token.
	TokenDecides
)

// Boot is what a pool asks its machines to boot, and who sees to that.
type Boot struct {
	Decider Decider
	// Machine is the pool's stream and config hash. Unless Resolved is set, it is only what its NodePool had.
	Machine  karpenter.Machine
	Resolved bool
	// Fault is why the stream or config cannot be used, where that does not keep the pool from being rendered.
	Fault error
	// Class is the derived class that the NodePool names, if any.
	Class *unstructured.Unstructured

	release string
	// ownImages says that Class has the boot images of the controller's namespace.
	ownImages bool
	// additions are what the template needs for the machines to boot so.
	additions Additions
	// urgent says that those additions are worth replacing the nodes for.
	urgent bool
}

func (s situation) boot() (Boot, error) {
	class := s.Pool.Spec.Template.Spec.NodeClassRef
	if IsEC2(class) {
		base, err := s.base(class.Name)
		if err != nil {
			return Boot{}, err
		}
		if base != nil {
			return s.bootByDerivedClass(base)
		}
	}
	if s.hasCloudProvidersClass() || s.Pool.Annotations[karpenterv1beta1.AnnotationClassDecides] == "true" {
		return s.bootByClass(), nil
	}
	return s.bootByToken()
}

func (s situation) hasCloudProvidersClass() bool {
	class := s.Pool.Spec.Template.Spec.NodeClassRef
	return marks.DecidesAlone(schema.GroupKind{Group: class.Group, Kind: class.Kind})
}

// bootByClass never fails: nothing that it resolves reaches a node, so nothing may hold the pool up.
func (s situation) bootByClass() Boot {
	boot := Boot{Decider: ClassDecides, additions: usualAdditions(karpenter.Machine{})}
	if s.Release.Unknown != nil || s.Release.Version == "" {
		return boot // There is no token without a release.
	}
	boot.release = s.Release.Version
	boot.Machine, boot.Fault = s.resolve(karpenter.Machine{})
	boot.Resolved = boot.Fault == nil
	return boot
}

// bootByToken puts the stream and the hash on the template, so that a change of either replaces the nodes.
func (s situation) bootByToken() (Boot, error) {
	last := s.last.machine()
	asksForNothing := s.Pool.Spec.OSImageStream.Name == "" && len(s.Pool.Spec.Config) == 0
	if s.Release.Unknown == nil && s.Release.Version == "" && asksForNothing {
		// Streams are off. To take a label or a hash away would replace every node.
		return Boot{Decider: TokenDecides, Machine: last, additions: usualAdditions(last)}, nil
	}
	if err := s.Release.neededFor("osImageStream and config"); err != nil {
		return Boot{}, err
	}
	machine, err := s.resolve(last)
	if err != nil {
		return Boot{}, err
	}
	boot := Boot{Decider: TokenDecides, Machine: machine, Resolved: true, release: s.Release.Version, additions: usualAdditions(machine)}
	boot.urgent = machine != last
	if last.ConfigHash == "" {
		// The NodePool was adopted, or rendered while streams were off.
		boot.urgent = s.asksForChange() || len(s.Pool.Spec.Config) > 0
	}
	return boot, nil
}

// bootByDerivedClass puts no hash on the template. The class's name changes with all that a machine
// boots from, so a hash could only replace the nodes a second time.
func (s situation) bootByDerivedClass(base *unstructured.Unstructured) (Boot, error) {
	if err := s.Release.neededFor("a class with " + karpenterv1beta1.AnnotationMachineConfigPools); err != nil {
		return Boot{}, err
	}
	machine, err := s.resolve(karpenter.Machine{Stream: DerivedStream(s.last.Class, base.GetName())})
	if err != nil {
		return Boot{}, err
	}
	class, ownImages, err := s.derive(base, machine.Stream)
	if err != nil {
		return Boot{}, err
	}
	boot := Boot{Decider: DerivedClassDecides, Machine: machine, Resolved: true, Class: class, release: s.Release.Version}
	boot.additions = usualAdditions(karpenter.Machine{Stream: machine.Stream})
	boot.ownImages = ownImages
	boot.additions.Class = class.GetName()
	// A NodePool that names the base itself stays on it only to spare its nodes.
	hasNodesToSpare := len(s.Claims) > 0 || s.record.AwaitsNodes
	boot.urgent = s.last.Class != "" || s.asksForChange() || !hasNodesToSpare
	return boot, nil
}

// asksForChange says whether nodes that were launched without our say are no longer what the pool wants.
func (s situation) asksForChange() bool {
	requested := s.Pool.Spec.OSImageStream.Name
	asksForAnotherStream := requested != "" && requested != s.fleet.observed
	return asksForAnotherStream || s.wasUpgraded()
}

// wasUpgraded holds only until the pool has been rendered for the new release.
func (s situation) wasUpgraded() bool {
	lastRelease := s.lastRelease()
	return lastRelease != "" && lastRelease != s.Release.Version
}
