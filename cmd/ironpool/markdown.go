package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ironpool-dev/ironpool/pkg/plan"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

// markdown writes a comment for a pull request. Whatever comes from a file or a cluster is set as code,
// where no link, tag or mention takes effect.
func asMarkdown(r plan.Report) string {
	var text strings.Builder
	fmt.Fprintf(&text, "**%s**\n", summary(r))
	for _, entry := range r.Entries {
		if entry.Action != ssa.Unchanged || len(entry.Details)+len(entry.Notes)+len(entry.Errors) > 0 {
			writeEntry(&text, entry)
		}
	}
	if len(r.NotJudged) > 0 {
		text.WriteString("\n### Not judged\n\nThese could reach nodes or hosts in a way that a plan cannot tell.\n\n")
	}
	for _, name := range r.NotJudged {
		fmt.Fprintf(&text, "- %s\n", code(name))
	}
	if len(r.Faults) > 0 {
		text.WriteString("\n### Errors in the files\n\n")
	}
	for _, fault := range r.Faults {
		fmt.Fprintf(&text, "- %s\n", code(fault.Error()))
	}
	return text.String()
}

func summary(r plan.Report) string {
	changed, errorCount, counts := 0, len(r.Faults), map[plan.Effect]int{}
	for _, entry := range r.Entries {
		if entry.Action != ssa.Unchanged {
			changed++
		}
		errorCount += len(entry.Errors)
		for _, detail := range entry.Details {
			counts[detail.Effect] += detail.Count
		}
	}
	verdict := "No disruption found"
	if slices.ContainsFunc(r.Entries, plan.Entry.Disrupts) {
		verdict = "Disrupts nodes or hosts"
	}
	parts := []string{fmt.Sprintf("%d of %d objects change", changed, len(r.Entries))}
	for _, effect := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%s %d", effect, counts[effect]))
	}
	if len(r.NotJudged) > 0 {
		parts = append(parts, fmt.Sprintf("%d not judged", len(r.NotJudged)))
	}
	if errorCount > 0 {
		verdict, parts = "Has errors. "+verdict, append(parts, fmt.Sprintf("%d errors", errorCount))
	}
	return verdict + ": " + strings.Join(parts, ", ")
}

func writeEntry(text *strings.Builder, entry plan.Entry) {
	fmt.Fprintf(text, "\n### %s %s\n\n", code(entry.Object()), describeAction(entry))
	for _, detail := range entry.Details {
		fmt.Fprintf(text, "- **%s**: %s, for %s\n", detail.Effect, code(detail.Summary), code(strings.Join(detail.Fields, ", ")))
	}
	for _, note := range entry.Notes {
		fmt.Fprintf(text, "- Note: %s\n", code(note))
	}
	for _, problem := range entry.Errors {
		fmt.Fprintf(text, "- **Error**: %s\n", code(problem))
	}
	for _, change := range entry.Changes {
		lines := describeChange(change)
		fmt.Fprintf(text, "- %s\n", code(lines[0]))
		for _, line := range lines[1:] {
			fmt.Fprintf(text, "  - %s\n", code(strings.TrimSpace(line)))
		}
	}
}

// code returns a code span of one line, between more backticks than the text has in a row.
func code(text string) string {
	text = escape(text, "")
	fence := "`"
	for strings.Contains(text, fence) {
		fence += fence
	}
	if fence == "`" {
		return fence + text + fence
	}
	return fence + " " + text + " " + fence
}
