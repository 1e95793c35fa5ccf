// Package decision says what a pool's NodePool should be. The node pool controller carries its decisions
// out, and the plan reports them, so the two cannot disagree.
//
// Nothing here writes, waits or reads a clock. Start at Decide, which calls the other steps in order.
// It reads the pool's record, and checks that the NodePool is the pool's to write. It then finds who decides what boots, and
// resolves the stream and the derived class. Last it chooses the template: the one that the NodePool has if the controller's
// additions can wait, else an earlier one if an edit was taken back, else a new one. A missing input blocks the pool,
// and never counts as a decision.
// Status then turns a decision into the pool's conditions.
package decision

import (
	"cmp"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	machineconfigurationv1 "github.com/ironpool-dev/ironpool/api/machineconfiguration/v1"
	"github.com/ironpool-dev/ironpool/internal/sdk/marks"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

// Snapshot is all that a decision depends on. Decide changes none of it.
type Snapshot struct {
	Pool *karpenterv1beta1.OpenshiftNodePool
	// NodePool is the one of the pool's name, whoever owns it, or nil.
	NodePool *karpv1.NodePool
	// Claims and Nodes are those that are labelled with the pool's name.
	Claims  []*karpv1.NodeClaim
	Nodes   []*corev1.Node
	Release Release
	// Namespace is the controller's. It holds the ConfigMaps that pools name.
	Namespace string
	Inputs    Inputs
	// HadWrongMarks says that a decision of a moment ago had HasWrongMarks, on which Karpenter may still act.
	HadWrongMarks bool
}

// Inputs looks up the objects that a pool refers to. Which ones it needs shows only on the way, and the
// right to read some of them is optional. A method returns nil if its object does not exist.
type Inputs interface {
	ConfigMap(namespace, name string) (*corev1.ConfigMap, error)
	// Class returns an EC2NodeClass.
	Class(name string) (*unstructured.Unstructured, error)
	MachineConfigPool(name string) (*unstructured.Unstructured, error)
	// UserData returns a Secret in UserDataNamespace.
	UserData(name string) (*corev1.Secret, error)
	// Streams returns the cluster's one OSImageStream.
	Streams() (*machineconfigurationv1.OSImageStream, error)
	// Region returns the AWS region that the controller was given, or "".
	Region() (string, error)
	// IsHosted says whether HyperShift runs the cluster's control plane.
	IsHosted() (bool, error)
}

// ErrHidden is what Region, UserData and MachineConfigPool may return to say that only the controller can see the answer.
var ErrHidden = errors.New("only the controller can see this")

// Decision is what is to be written for a pool.
type Decision struct {
	// Blocked, if set, says why nothing may be written.
	Blocked *Blocked
	// Adopts says that the pool takes over a NodePool that is not yet its own.
	Adopts bool
	Fleet  Fleet
	Boot
	// NodePool is what to write now.
	NodePool *unstructured.Unstructured
	// Next is the NodePool that the pool is to have, as Karpenter reads it.
	Next *karpv1.NodePool
	// Why says why the NodePool's template, and so the nodes, change or stay.
	Why Why
	// Record is to be stored on the pool before the NodePool is written.
	Record Record
	// HasWrongMarks says that Karpenter still has a claim marked as drifted, though it fits Next.
	HasWrongMarks bool

	// askedStream is the stream that new nodes must run, or "" if any will do.
	askedStream string
	// braked says that NodePool has a budget of 0 for a moment, in place of those of Next.
	braked bool
}

// Decide returns what should be written for a pool. What the user must mend is in the decision's Blocked.
// An error means that an input could not be read, and that the caller should try again.
func Decide(snapshot Snapshot) (Decision, error) {
	decided, err := decide(snapshot)
	if blocked, isBlocked := errors.AsType[*Blocked](err); isBlocked {
		decided.Blocked = blocked
		return decided, nil
	}
	return decided, err
}

// Hold is the decision for a pool that the caller could not read whole.
func Hold(snapshot Snapshot, blocked *Blocked) Decision {
	return Decision{Blocked: blocked, Fleet: fleetOf(snapshot, Record{})}
}

// situation is a snapshot with what follows from it at once.
type situation struct {
	Snapshot
	record Record
	fleet  Fleet
	// last is the template that the NodePool has, or had. It is zero for a new pool.
	last Template
}

func decide(snapshot Snapshot) (Decision, error) {
	// First find out what the pool had, and what runs.
	record, err := recordOf(snapshot.Pool)
	if err != nil {
		return Decision{Fleet: fleetOf(snapshot, Record{})}, err
	}
	s := situation{Snapshot: snapshot, record: record, fleet: fleetOf(snapshot, record)}
	s.last = s.lastTemplate()

	// Then see whether the NodePool is this pool's to write. If it is not, its nodes are not the pool's to count.
	adopts := s.NodePool != nil && !metav1.IsControlledBy(s.NodePool, s.Pool)
	if adopts {
		if err := s.mayAdopt(); err != nil {
			return Decision{}, err
		}
	}
	decided := Decision{Adopts: adopts, Fleet: s.fleet}
	if err := s.mayCreate(); err != nil {
		return decided, err
	}

	// Then work out what its machines should boot.
	boot, err := s.boot()
	if err != nil {
		return decided, err
	}

	// Last, choose the template that gives them that, and replaces no node without need.
	chosen, err := s.chooseTemplate(boot)
	if err != nil {
		return decided, err
	}
	decided.Boot, decided.NodePool, decided.Next, decided.Why = boot, chosen.nodePool, chosen.typed, chosen.why
	if chosen.sparesNodes() {
		decided.Class = nil
	}
	decided.askedStream = s.askedStream(boot, chosen)
	s.annotateAskedStream(decided)
	decided.Record = s.nextRecord(boot, chosen.typed)
	if err := s.checkRunnable(chosen.typed); err != nil {
		return decided, err
	}
	err = s.brake(&decided)
	return decided, err
}

// askedStream returns the stream that new nodes must run, or "" if any will do.
func (s situation) askedStream(boot Boot, chosen choice) string {
	requested := s.Pool.Spec.OSImageStream.Name
	// A template that spares older nodes may say nothing of ours about the stream.
	keepsOurLabel := boot.Decider == TokenDecides && chosen.why == Held && s.last.Stream != ""
	if chosen.sparesNodes() && !keepsOurLabel {
		return requested
	}
	return cmp.Or(requested, boot.additions.Stream)
}

// annotateAskedStream tells those who verify a rollout what the template's label cannot.
func (s situation) annotateAskedStream(decided Decision) {
	if decided.Decider == TokenDecides {
		return
	}
	asked := decided.askedStream
	if !s.hasCloudProvidersClass() {
		asked = cmp.Or(asked, marks.AnyStream) // Nothing else on the NodePool shows that its pool has opted out.
	}
	if asked != "" {
		decided.NodePool.SetAnnotations(map[string]string{marks.AskedStream: asked})
	}
}

// checkRunnable blocks a NodePool that Karpenter would refuse, or would store and then not run.
func (s situation) checkRunnable(next *karpv1.NodePool) error {
	if faults := karpenter.Check(next); len(faults) > 0 {
		return &Blocked{Reason: karpenterv1beta1.ReasonInvalidSpec, Cause: faults.ToAggregate()}
	}
	if s.NodePool == nil {
		return nil
	}
	had, wanted := s.NodePool.Spec.Template.Spec.NodeClassRef.GroupKind(), next.Spec.Template.Spec.NodeClassRef.GroupKind()
	if had != wanted {
		return &Blocked{Reason: karpenterv1beta1.ReasonNodePoolRefused, Cause: fmt.Errorf(
			"the NodePool's class is of kind %s and should be %s, but Karpenter keeps that immutable: delete this pool, and create it again", had, wanted)}
	}
	return nil
}
