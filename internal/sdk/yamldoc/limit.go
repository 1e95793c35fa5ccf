package yamldoc

import (
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits on the whole input. A pool has about 1 KB, 100 values and 15 objects.
const (
	maxInputBytes     = 32 << 20
	maxInputValues    = 2_500_000
	maxInputMappings  = 500_000
	maxInputDocuments = 100_000
)

var errInputTooLarge = errors.New(
	"the input as a whole is over the limit of 32 MiB, 100,000 documents, 500,000 nested objects or 2,500,000 values: split it",
)

// errNoByteOrderMark is for a text whose first character has a zero half.
var errNoByteOrderMark = errors.New("the text looks like UTF-16 with no byte order mark: save it as UTF-8")

// Limit bounds what is read from several streams together. The zero value has read nothing.
type Limit struct {
	// What is counted before parsing, so that most inputs are refused at once.
	bytes, marks, documents int
	// What is counted with the aliases expanded.
	values, mappings, expandedBytes int

	lines lines
	// isOursAlone allows a document that kubectl would not see.
	isOursAlone bool
}

// Exceeded says that the input was refused, and that nothing more should be read.
func (l *Limit) Exceeded() bool {
	return max(l.bytes, l.expandedBytes) > maxInputBytes || max(l.marks, l.values) > maxInputValues ||
		l.mappings > maxInputMappings || l.documents > maxInputDocuments
}

func (l *Limit) count(document checker) {
	l.values += document.values
	l.mappings += document.mappings
	l.expandedBytes += document.bytes
}

// split returns the documents of a stream, and what ended it early, if anything.
func (l *Limit) split(in io.Reader) (chunks []*chunk, fault *Error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), int64(maxInputBytes-l.bytes+1)))
	if err != nil {
		return nil, &Error{Line: 1, Err: err}
	}
	if bytes.IndexByte(text[:min(len(text), 2)], 0) >= 0 {
		return nil, &Error{Line: 1, Err: errNoByteOrderMark}
	}
	l.bytes += len(text)
	hidden, whole := hiddenMarkers(text), withLineFeeds(text)
	// kubectl cuts a YAML stream only where a line feed comes before ---.
	isAfterCut := true
	for line, rest := 1, whole; len(rest) > 0; {
		isAfterDashes := bytes.HasSuffix(whole[:len(whole)-len(rest)], []byte("---"))
		isAfterCut = isAfterCut || (isAfterDashes && !hidden.Has(line))
		var c chunk
		c, rest = cutDocument(rest)
		if len(c.text) > maxBytes {
			return chunks, &Error{Line: line, Err: errTooLarge}
		}
		if len(bytes.TrimSpace(c.text)) > 0 {
			l.marks += marks(c.text)
			l.documents++
			chunks = append(chunks, &chunk{bytes.Clone(c.text), line, c.isJSON, !isAfterCut && !c.isJSON}) // with no spare capacity
			isAfterCut = c.isJSON
		}
		if l.Exceeded() {
			return nil, &Error{Line: line, Err: errInputTooLarge}
		}
		line += bytes.Count(c.text, []byte("\n"))
	}
	return chunks, nil
}

// Check reads a stream that another library will parse, and fails only if it is past a limit or has a document which that one would drop. Any other fault is that library's to find.
func (l *Limit) Check(in io.Reader) error {
	_, faults := l.Read(in)
	for _, fault := range faults {
		for _, limit := range []error{errInputTooLarge, errTooLarge, errTooMany, errTooDeep, errTooManyAliases, errHiddenDocument} {
			if errors.Is(fault, limit) {
				return fault
			}
		}
	}
	return nil
}
