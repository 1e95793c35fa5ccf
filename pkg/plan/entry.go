package plan

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

// Effect is a consequence for machines. A harmless change has none.
type Effect string

// The effects.
const (
	ReplacesNodes    Effect = "ReplacesNodes"
	RemovesNodes     Effect = "RemovesNodes"
	AddsNodes        Effect = "AddsNodes"
	ReprovisionsHost Effect = "ReprovisionsHost"
	RestartsHost     Effect = "RestartsHost"
	StopsHost        Effect = "StopsHost"
	// RebootsNodes says that nodes restart into another OS, outside Karpenter and its budgets.
	RebootsNodes Effect = "RebootsNodes"
	// RemovesDependency says that pools or orders lose an object that they need, such as a class, and so get no new machine.
	RemovesDependency Effect = "RemovesDependency"
)

// The actions that a plan has beside those of an apply.
const (
	// Deleted is for an object that has left the files.
	Deleted ssa.Action = "deleted"
	// Recreated is for one that its tool deletes and creates again.
	Recreated ssa.Action = "recreated"
	// Absent is for one that a tool tracks and the input lacks, where no base says whether it was ever there.
	Absent ssa.Action = "absent"
	// Unread is for one that can be compared neither with the cluster nor with a base.
	Unread ssa.Action = "unread"
)

// Entry is the plan for one object.
type Entry struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// Action is empty if the server refuses the object.
	Action ssa.Action `json:"action"`
	// Adopts says that a pool takes over a NodePool. Changes are then against that NodePool.
	Adopts  bool         `json:"adopts,omitempty"`
	Changes []ssa.Change `json:"changes,omitempty"`
	Effects []Effect     `json:"effects"`
	// Details has one entry for each effect.
	Details []Detail `json:"details,omitempty"`
	// NotJudged says that the object could reach nodes or hosts in a way that a plan cannot tell.
	NotJudged bool `json:"notJudged,omitempty"`
	// Allow is the object's name for Options.Allow, if it disrupts or is not judged. Allowed says that it was given.
	Allow   string `json:"allow,omitempty"`
	Allowed bool   `json:"allowed,omitempty"`
	// Notes say what else a reader should know, such as what holds a change back.
	Notes []string `json:"notes,omitempty"`
	// Errors say why the object would be refused, or not be carried out.
	Errors []string `json:"errors,omitempty"`
}

// Detail is the size and the cause of an effect.
type Detail struct {
	Effect Effect `json:"effect"`
	// Count is 0 in an offline plan.
	Count int `json:"count"`
	// May says that the effect depends on what a plan cannot see.
	May bool `json:"may,omitempty"`
	// Pools are those that an edit of their class or their ConfigMap reaches.
	Pools []string `json:"pools,omitempty"`
	// NodeClaims are those that are replaced, or go with their pool. Which ones a scale-down removes is Karpenter's choice.
	NodeClaims []string `json:"nodeClaims,omitempty"`
	Fields     []string `json:"fields"`
	Summary    string   `json:"summary"`
}

// Object names the entry's object, as KIND/NAME or KIND/NAMESPACE/NAME.
func (e Entry) Object() string {
	if e.Namespace == "" {
		return e.Kind + "/" + e.Name
	}
	return e.Kind + "/" + e.Namespace + "/" + e.Name
}

// Disrupts says whether anything that is running would be stopped.
func (e Entry) Disrupts() bool {
	return slices.ContainsFunc(e.Effects, func(effect Effect) bool { return effect != AddsNodes })
}

// Stops says whether the entry fails the gate.
func (e Entry) Stops() bool { return (e.Disrupts() || e.NotJudged) && !e.Allowed }

func (e *Entry) add(detail Detail) {
	i := slices.Index(e.Effects, detail.Effect)
	if i < 0 {
		e.Effects, e.Details = append(e.Effects, detail.Effect), append(e.Details, detail)
		return
	}
	had := &e.Details[i]
	had.Count, had.NodeClaims, had.Summary = had.Count+detail.Count, append(had.NodeClaims, detail.NodeClaims...), had.Summary+"; "+detail.Summary
	had.May, had.Pools = had.May || detail.May, sets.List(sets.New(had.Pools...).Insert(detail.Pools...))
	had.Fields = sets.List(sets.New(had.Fields...).Insert(detail.Fields...))
}

// changed returns the changed fields that start with one of the prefixes.
func (e *Entry) changed(prefixes ...string) (names []string) {
	for _, change := range e.Changes {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(change.Field, prefix) }) {
			names = append(names, change.Field)
		}
	}
	return names
}

// fail notes an error, which may be nil.
func (e *Entry) fail(err error) {
	if err != nil {
		e.Errors = append(e.Errors, err.Error())
	}
}

func (e *Entry) note(format string, args ...any) {
	e.Notes = append(e.Notes, fmt.Sprintf(format, args...))
}

func newEntry(object *unstructured.Unstructured) Entry {
	return Entry{Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName(), Effects: []Effect{}}
}
