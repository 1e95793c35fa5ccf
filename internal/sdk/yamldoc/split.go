package yamldoc

import (
	"bytes"
	"encoding/json"
	"errors"

	"k8s.io/apimachinery/pkg/util/sets"
)

// maxBytes is the API server's own limit on a request.
const maxBytes = 3 << 20

var errTooLarge = errors.New("the document is over 3 MiB")

var errHiddenDocument = errors.New(
	"kubectl and kustomize do not read this document, so its object would be pruned: end the lines with LF or CRLF, not CR alone, and start each document with ---",
)

// byteOrderMark may start any line, since files joined by cat have one each.
var byteOrderMark = []byte("\uFEFF")

// chunk is the text of one document, in UTF-8 with LF line ends.
type chunk struct {
	text   []byte
	line   int // of its first byte
	isJSON bool
	// isHidden says that kubectl takes it for part of the chunk before it, and so drops it in silence.
	isHidden bool
}

func withLineFeeds(text []byte) []byte {
	if !bytes.ContainsRune(text, '\r') {
		return text // with no copy
	}
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	return bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
}

// hiddenMarkers returns the numbers of the lines that start with --- after a CR alone.
func hiddenMarkers(text []byte) sets.Set[int] {
	lines, line := sets.New[int](), 1
	for i, char := range text {
		isLone := char == '\r' && !bytes.HasPrefix(text[i:], []byte("\r\n"))
		if char == '\n' || isLone {
			line++
		}
		if isLone && startsWithDashes(text[i+1:]) {
			lines.Insert(line)
		}
	}
	return lines
}

func startsWithDashes(text []byte) bool { return bytes.HasPrefix(text, []byte("---")) }

// cutDocument returns the first document of a text, and what follows it.
func cutDocument(text []byte) (first chunk, rest []byte) {
	// JSON objects follow each other with no marker.
	content := bytes.TrimLeft(text, " \t\n\uFEFF")
	if end := endOfJSONObject(content); end > 0 {
		blankLines := bytes.Repeat([]byte("\n"), bytes.Count(text[:len(text)-len(content)], []byte("\n")))
		return chunk{text: append(blankLines, content[:end]...), isJSON: true}, content[end:]
	}
	rest = text
	for line := range bytes.Lines(text) {
		if unmarked := bytes.TrimPrefix(rest, byteOrderMark); startsWithMarker(unmarked) {
			return first, unmarked[len("---"):]
		}
		rest, line = rest[len(line):], bytes.TrimPrefix(line, byteOrderMark)
		if bytes.HasPrefix(line, []byte("%YAML")) {
			first.text = append(first.text, '#')
		}
		first.text = append(first.text, line...)
	}
	return first, nil
}

// endOfJSONObject returns 0 if the text does not start with one.
func endOfJSONObject(text []byte) int {
	if !bytes.HasPrefix(text, []byte("{")) {
		return 0
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	if decoder.Decode(new(json.RawMessage)) != nil {
		return 0 // it may be YAML's flow style, and the YAML parser reports any fault
	}
	return int(decoder.InputOffset())
}

func startsWithMarker(text []byte) bool {
	if !bytes.HasPrefix(text, []byte("---")) && !bytes.HasPrefix(text, []byte("...")) {
		return false
	}
	after := text[len("---"):]
	return len(after) == 0 || bytes.ContainsAny(after[:1], " \t\n")
}
