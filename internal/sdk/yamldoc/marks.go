package yamldoc

import (
	"bytes"
	"math"
	"regexp"
)

// marks counts the signs that a value starts after. That bounds a tree before it is built.
func marks(text []byte) int {
	if count := countMarks(text); count <= maxValues {
		return count
	}
	// A long string may be full of such signs, as JSON in a ConfigMap is.
	return countMarks(quoted.ReplaceAll(withoutBlockScalars(text), []byte("$1")))
}

func countMarks(text []byte) (count int) {
	for _, mark := range []string{",", "[", "{", ":", "- ", "-\n", "?"} {
		count += bytes.Count(text, []byte(mark))
	}
	return count
}

var (
	// quoted matches a string on one line, after what a value starts after.
	quoted = regexp.MustCompile(`(?m)(^[ -]*|: *|[\[{,] *)(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\n]|'')*')`)
	// blockHeader matches a line whose value is the lines below it.
	blockHeader = regexp.MustCompile(`^[^#]*[:-] +[|>][-+0-9]* *\n$`)
)

func withoutBlockScalars(text []byte) (rest []byte) {
	const outside = math.MaxInt
	headerIndent := outside
	for line := range bytes.Lines(text) {
		content := bytes.TrimLeft(line, " ")
		if len(line)-len(content) > headerIndent || len(bytes.TrimSpace(content)) == 0 {
			continue
		}
		rest, headerIndent = append(rest, line...), outside
		if blockHeader.Match(line) {
			// In a list's entry, the next key is as far in as this one.
			headerIndent = len(line) - len(bytes.TrimLeft(line, " -"))
		}
	}
	return rest
}
