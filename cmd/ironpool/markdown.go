package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ironpool-dev/ironpool/pkg/plan"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

// The limits of a comment, in characters, and of one text in it.
const (
	maxComment = 65_536
	maxText    = 2_000
)

// asMarkdown writes a comment for a pull request, with what matters most first, and as much as fits.
// Whatever comes from a file or a cluster is set as code, where no link, tag or mention takes effect.
func asMarkdown(r plan.Report) string {
	entries := slices.DeleteFunc(slices.Clone(r.Entries), func(entry plan.Entry) bool { return urgency(entry) == 0 })
	slices.SortStableFunc(entries, func(a, b plan.Entry) int { return urgency(b) - urgency(a) })

	// The findings of every object come before the changed fields of any, so that one long list crowds none out.
	var findings, changes strings.Builder
	fmt.Fprintf(&findings, "**%s**\n", summary(r))
	if refusal := plan.Refusal(r.Entries); refusal != nil {
		fmt.Fprintf(&findings, "\n%s\n", code(refusal.Error()))
	}
	for _, entry := range entries {
		writeFindings(&findings, entry)
		writeChanges(&changes, entry)
	}
	if len(r.Faults) > 0 {
		findings.WriteString("\n### Errors in the files\n\n")
	}
	for _, fault := range r.Faults {
		fmt.Fprintf(&findings, "- %s\n", code(fault.Error()))
	}
	return fitted(findings.String() + changes.String())
}

// urgency is 0 for an entry that has nothing to say.
func urgency(entry plan.Entry) int {
	switch {
	case entry.Disrupts() && !entry.Allowed:
		return 4
	case entry.Disrupts() || entry.NotJudged:
		return 3
	case len(entry.Errors) > 0:
		return 2
	case entry.Action != ssa.Unchanged || len(entry.Details)+len(entry.Notes) > 0:
		return 1
	default:
		return 0
	}
}

// fitted cuts a comment at the end of a line. It counts bytes, of which no character has fewer than it has code units.
func fitted(text string) string {
	const rest = "\n\n%d more lines do not fit in a comment. `-o json` has them all.\n"
	if len(text) <= maxComment {
		return text
	}
	end := strings.LastIndexByte(text[:maxComment-2*len(rest)], '\n')
	return text[:end] + fmt.Sprintf(rest, strings.Count(text[end+1:], "\n"))
}

func summary(r plan.Report) string {
	changed, notJudged, errorCount, counts := 0, 0, len(r.Faults), map[plan.Effect]int{}
	for _, entry := range r.Entries {
		if entry.Action != ssa.Unchanged {
			changed++
		}
		if entry.NotJudged {
			notJudged++
		}
		errorCount += len(entry.Errors)
		for _, detail := range entry.Details {
			counts[detail.Effect] += detail.Count
		}
	}
	verdict := "No disruption found"
	if slices.ContainsFunc(r.Entries, plan.Entry.Disrupts) {
		verdict = "Disrupts nodes or hosts"
	} else if notJudged > 0 {
		verdict = "May disrupt nodes or hosts"
	}
	parts := []string{fmt.Sprintf("%d of %d objects change", changed, len(r.Entries))}
	for _, effect := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, strings.TrimSuffix(fmt.Sprintf("%s %d", effect, counts[effect]), " 0")) // An offline plan has no counts.
	}
	if notJudged > 0 {
		parts = append(parts, fmt.Sprintf("%d not judged", notJudged))
	}
	if errorCount > 0 {
		verdict, parts = "Has errors. "+verdict, append(parts, fmt.Sprintf("%d errors", errorCount))
	}
	return verdict + ": " + strings.Join(parts, ", ")
}

func writeFindings(text *strings.Builder, entry plan.Entry) {
	if len(entry.Details)+len(entry.Notes)+len(entry.Errors) == 0 && !entry.NotJudged {
		return
	}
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
}

func writeChanges(text *strings.Builder, entry plan.Entry) {
	if len(entry.Changes) == 0 && (urgency(entry) > 1 || len(entry.Details)+len(entry.Notes) > 0) {
		return // Its findings have named it.
	}
	fmt.Fprintf(text, "\n#### %s %s\n\n", code(entry.Object()), describeAction(entry))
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
	if utf8.RuneCountInString(text) > maxText {
		text = fmt.Sprintf("%.*s…", maxText, text)
	}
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
