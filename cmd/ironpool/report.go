package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/ironpool-dev/ironpool/pkg/plan"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

func (a *app) showPlan(report plan.Report, output format) error {
	if output == markdown {
		a.write(a.stdout, asMarkdown(report), false)
		return nil
	}
	for _, entry := range report.Entries {
		if output == "" {
			a.showEntry(entry)
		}
		a.showNotes(entry)
	}
	if output == "" {
		return nil
	}
	return a.print(output, report.Entries)
}

func (a *app) showEntry(entry plan.Entry) {
	a.result("%s %s", entry.Object(), describeAction(entry))
	a.showChanges(entry.Changes)
	for _, detail := range entry.Details {
		a.result("  %s", describeEffect(detail))
	}
}

func (a *app) showNotes(entry plan.Entry) {
	for _, note := range entry.Notes {
		a.notice("note: %s: %s", entry.Object(), note)
	}
}

func (a *app) showChanges(changes []ssa.Change) {
	for _, change := range changes {
		for _, line := range describeChange(change) {
			a.result("  %s", line)
		}
	}
}

func describeAction(entry plan.Entry) string {
	action := cmp.Or(string(entry.Action), "refused")
	if entry.Adopts {
		action += ", and adopts the NodePool"
	}
	if entry.NotJudged {
		action += ", and not judged"
	}
	if entry.Allowed {
		action += " (allowed)"
	}
	return action
}

func describeEffect(detail plan.Detail) string {
	return fmt.Sprintf("%s: %s (%s)", detail.Effect, detail.Summary, strings.Join(detail.Fields, ", "))
}

// describeChange gives a list that keeps some entries as a line for each entry that goes or comes.
func describeChange(change ssa.Change) []string {
	whole := []string{fmt.Sprintf("%s: %s -> %s", change.Field, cmp.Or(string(change.Old), "(unset)"), cmp.Or(string(change.New), "(unset)"))}
	var before, after []json.RawMessage
	if json.Unmarshal(change.Old, &before) != nil || json.Unmarshal(change.New, &after) != nil {
		return whole // It is no list on one side.
	}
	gone, come := lacking(before, after), lacking(after, before)
	if len(gone) == len(before) || len(gone)+len(come) == 0 {
		return whole
	}
	lines := []string{change.Field + ":"}
	for _, entry := range gone {
		lines = append(lines, "  - "+entry)
	}
	for _, entry := range come {
		lines = append(lines, "  + "+entry)
	}
	return lines
}

// lacking returns the entries of a list that another lacks.
func lacking(list, other []json.RawMessage) (entries []string) {
	counts := map[string]int{}
	for _, entry := range other {
		counts[string(entry)]++
	}
	for _, entry := range list {
		if counts[string(entry)]--; counts[string(entry)] < 0 {
			entries = append(entries, string(entry))
		}
	}
	return entries
}
