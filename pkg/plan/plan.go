// Package plan says what applying some objects would do to nodes and hosts. It writes nothing.
package plan

import (
	"slices"
	"strings"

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
	// Errors say why the object would be refused, or not be carried out.
	Errors []string `json:"errors,omitempty"`
}

// Detail is the size and the cause of an effect.
type Detail struct {
	Effect Effect `json:"effect"`
	Count  int    `json:"count"`
	// NodeClaims are those that are replaced. Which ones a scale-down removes is Karpenter's choice.
	NodeClaims []string `json:"nodeClaims,omitempty"`
	Fields     []string `json:"fields"`
	Summary    string   `json:"summary"`
}

// Disrupts says whether anything that is running would be stopped.
func (e Entry) Disrupts() bool {
	return slices.ContainsFunc(e.Effects, func(effect Effect) bool { return effect != AddsNodes })
}

func (e *Entry) add(detail Detail) {
	e.Effects, e.Details = append(e.Effects, detail.Effect), append(e.Details, detail)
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
