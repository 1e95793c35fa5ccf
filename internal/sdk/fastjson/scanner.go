package fastjson

import (
	"encoding/binary"
	"math/bits"

	"github.com/go-json-experiment/json/jsontext"
)

const maxDepth = 200

// scanner reads JSON tokens. After a failure it is at the end, so every loop over it stops.
type scanner struct {
	data     []byte
	at       int
	failed   bool
	unquoted []byte
}

func (s *scanner) reset(data []byte) { s.data, s.at, s.failed = data, 0, false }

func (s *scanner) Fail() { s.failed, s.at = true, len(s.data) }

func (s *scanner) finish() bool {
	s.peek()
	accepted := !s.failed && s.at == len(s.data)
	s.data = nil
	return accepted
}

// peek skips white space and returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.at < len(s.data); s.at++ {
		if b := s.data[s.at]; b > ' ' || (b != ' ' && b != '\n' && b != '\t' && b != '\r') {
			return b
		}
	}
	return 0
}

func (s *scanner) take(b byte) bool {
	if s.peek() != b {
		return false
	}
	s.at++
	return true
}

// Open reads the start of an object or array, and reports whether it has a first member.
func (s *scanner) Open(opening, closing byte) bool {
	if !s.take(opening) {
		s.Fail()
		return false
	}
	return !s.take(closing)
}

// More reads what follows a member, and reports whether there is another.
func (s *scanner) More(closing byte) bool {
	switch s.peek() {
	case ',':
		s.at++
		return true
	case closing:
		s.at++
	default:
		s.Fail()
	}
	return false
}

func (s *scanner) literal(word string) {
	if end := s.at + len(word); end <= len(s.data) && string(s.data[s.at:end]) == word {
		s.at = end
		return
	}
	s.Fail()
}

func (s *scanner) Bool() bool {
	if s.peek() == 't' {
		s.literal("true")
		return true
	}
	s.literal("false")
	return false
}

// Int reads a whole number of up to 18 digits. A fraction fails at the next token.
func (s *scanner) Int(size uint) (n int64) {
	negative := s.take('-')
	start := s.at
	for ; s.at < len(s.data) && s.data[s.at]-'0' <= 9; s.at++ {
		n = 10*n + int64(s.data[s.at]-'0')
	}
	if digits := s.at - start; digits == 0 || digits > 18 || (digits > 1 && s.data[start] == '0') || n>>(size-1) != 0 {
		s.Fail()
	}
	if negative {
		return -n
	}
	return n
}

// Key reads a member's name and its colon. The result holds until the next call.
func (s *scanner) Key() []byte {
	if end, isPlain := plainKey(s.data, s.at); isPlain {
		key := s.data[s.at+1 : end-2]
		s.at = end
		return key
	}
	key := s.text()
	if !s.take(':') {
		s.Fail()
	}
	return key
}

// plainKey finds the end of a name and its colon as servers write them, with no space and no escape.
func plainKey(data []byte, at int) (end int, isPlain bool) {
	if at >= len(data) || data[at] != '"' {
		return 0, false
	}
	quote := plainUntil(data, at+1)
	return quote + 2, quote+1 < len(data) && data[quote] == '"' && data[quote+1] == ':'
}

// plainUntil returns the index of the first quote, backslash, control or non-ASCII byte from i on.
func plainUntil(data []byte, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(data); i += 8 {
		w := binary.LittleEndian.Uint64(data[i:])
		// A subtraction sets a byte's high bit where that byte is below what is subtracted.
		if special := (w | (w - ones*' ') | ((w ^ ones*'"') - ones) | ((w ^ ones*'\\') - ones)) & highs; special != 0 {
			return i + bits.TrailingZeros64(special)/8
		}
	}
	for i < len(data) && data[i] >= ' ' && data[i] < 0x80 && data[i] != '"' && data[i] != '\\' {
		i++
	}
	return i
}

// text reads a string. The result holds until the next call.
func (s *scanner) text() []byte {
	if !s.take('"') {
		s.Fail()
		return nil
	}
	data, start := s.data, s.at
	end := plainUntil(data, start)
	if end < len(data) && data[end] == '"' {
		s.at = end + 1
		return data[start:end]
	}
	if text, ok := s.simpleEscapes(start, end); ok {
		return text
	}
	for ; end < len(data) && data[end] != '"'; end++ {
		if data[end] == '\\' {
			end++
		}
	}
	var err error
	if end < len(data) {
		s.unquoted, err = jsontext.AppendUnquote(s.unquoted[:0], data[start-1:end+1])
	}
	if s.at = end + 1; end >= len(data) || err != nil {
		s.Fail()
		return nil
	}
	return s.unquoted
}

// simpleEscapes reads a string whose only escape is \", as JSON inside a string has.
func (s *scanner) simpleEscapes(start, end int) (text []byte, ok bool) {
	data := s.data
	s.unquoted = s.unquoted[:0]
	for ; end < len(data); end = plainUntil(data, end+2) {
		s.unquoted = append(s.unquoted, data[start:end]...)
		if data[end] == '"' {
			s.at = end + 1
			return s.unquoted, true
		}
		if start = end + 1; data[end] != '\\' || start == len(data) || data[start] != '"' {
			break
		}
	}
	return nil, false
}

// raw checks a value and returns its JSON.
func (s *scanner) raw() []byte {
	s.peek()
	start := s.at
	s.skipValue()
	return s.data[start:s.at]
}

// skipValue checks a value and passes over it.
func (s *scanner) skipValue() {
	if end, found := endOfFieldSet(s.data, s.at); found {
		s.at = end
		return
	}
	s.skip(0)
}

// endOfFieldSet finds the end of an object that holds nothing but such objects, with no space. That is the
// shape of managedFields, which are half of all that a server sends, so they get a loop of their own.
func endOfFieldSet(data []byte, at int) (end int, found bool) {
	for depth := 0; at+1 < len(data) && data[at] == '{' && depth < maxDepth; {
		at, depth = at+1, depth+1
		if data[at] == '}' {
			for ; at < len(data) && data[at] == '}' && depth > 0; at++ {
				depth--
			}
			if depth == 0 {
				return at, true
			}
			if at == len(data) || data[at] != ',' {
				return 0, false
			}
			at++
		}
		if at == len(data) || data[at] != '"' {
			return 0, false
		}
		// The key of a list's entry is JSON in a string, and so has escaped quotes.
		at = plainUntil(data, at+1)
		for at+1 < len(data) && data[at] == '\\' && data[at+1] == '"' {
			at = plainUntil(data, at+2)
		}
		if at+1 >= len(data) || data[at] != '"' || data[at+1] != ':' {
			return 0, false
		}
		at += 2
	}
	return 0, false
}

// skip checks any value and passes over it.
func (s *scanner) skip(depth int) {
	switch b := s.peek(); {
	case depth > maxDepth:
		s.Fail()
	case b == '{':
		for more := s.Open('{', '}'); more; more = s.More('}') {
			// With SkipManagedFields, the sets of fields are found here.
			if string(s.Key()) == "fieldsV1" && depth == 1 {
				if end, found := endOfFieldSet(s.data, s.at); found {
					s.at = end
					continue
				}
			}
			s.skip(depth + 1)
		}
	case b == '[':
		for more := s.Open('[', ']'); more; more = s.More(']') {
			s.skip(depth + 1)
		}
	case b == '"':
		s.text()
	case b == 'n':
		s.literal("null")
	case b == 't' || b == 'f':
		s.Bool()
	default:
		start := s.at
		for s.at < len(s.data) && (s.data[s.at]-'0' <= 9 || s.data[s.at]|0x20 == 'e' || s.data[s.at] == '+' || s.data[s.at]-'-' <= 1) {
			s.at++
		}
		if !jsontext.Value(s.data[start:s.at]).IsValid() {
			s.Fail()
		}
	}
}
