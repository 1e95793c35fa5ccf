package yamldoc

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxBytes is the API server's own limit on a request.
const maxBytes = 3 << 20

var errTooLarge = errors.New("the document is over 3 MiB")

// chunk is the text of one document, in UTF-8 with LF line ends.
type chunk struct {
	text   []byte
	line   int // of its first byte
	isJSON bool
}

// splitter cuts a stream into documents before any is parsed, so memory is bounded whatever its size.
type splitter struct {
	in   *bufio.Reader
	line int
}

func newSplitter(in io.Reader) *splitter {
	raw := bufio.NewReader(in)
	var fallback transform.Transformer = transform.Nop
	// UTF-16 with no byte order mark shows in the zero half of its first character.
	// Peek's error comes again with the first read.
	if start, err := raw.Peek(2); err == nil && start[0] == 0 {
		fallback = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	} else if err == nil && start[1] == 0 {
		fallback = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	}
	return &splitter{in: bufio.NewReader(transform.NewReader(raw, unicode.BOMOverride(fallback))), line: 1}
}

// next returns io.EOF after the last document.
func (s *splitter) next() (chunk, error) {
	c := chunk{line: s.line}
	var value jsonValue
	for {
		if len(c.text) == 0 || c.text[len(c.text)-1] == '\n' {
			s.skip("\uFEFF") // files joined by cat have one each
			if s.skipMarker("---") || s.skipMarker("...") {
				return c, nil
			}
			if s.skip("%YAML") {
				c.text = append(c.text, '#')
			}
		}
		b, err := s.in.ReadByte()
		if errors.Is(err, io.EOF) && len(c.text) > 0 {
			return c, nil
		}
		if err != nil {
			return c, err
		}
		if b == '\r' {
			s.skip("\n")
			b = '\n'
		}
		if b == '\n' {
			s.line++
		}
		if c.text = append(c.text, b); len(c.text) > maxBytes {
			return c, errTooLarge
		}
		// JSON objects follow each other with no marker.
		if value.endsWith(b) && json.Valid(c.text) {
			c.isJSON = true
			return c, nil
		}
	}
}

func (s *splitter) skip(prefix string) bool {
	ahead, err := s.in.Peek(len(prefix))
	if err != nil || string(ahead) != prefix {
		return false
	}
	_, err = s.in.Discard(len(prefix))
	return err == nil
}

func (s *splitter) skipMarker(marker string) bool {
	ahead, err := s.in.Peek(len(marker) + 1)
	return (err != nil || bytes.ContainsAny(ahead[len(marker):], " \t\r\n")) && s.skip(marker)
}

// jsonValue finds where a text that starts with { closes that brace.
type jsonValue struct {
	depth                   int
	done, inString, escaped bool
}

func (v *jsonValue) endsWith(b byte) bool {
	switch {
	case v.done:
	case v.escaped:
		v.escaped = false
	case v.inString:
		v.escaped, v.inString = b == '\\', b != '"'
	case b == '{':
		v.depth++
	case v.depth == 0:
		v.done = b != ' ' && b != '\t' && b != '\n'
	case b == '"':
		v.inString = true
	case b == '}':
		v.depth--
		v.done = v.depth == 0
		return v.done
	}
	return false
}
