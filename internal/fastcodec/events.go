package fastcodec

import (
	"bytes"
	"errors"
	"io"
	"slices"
)

// The stock client's limits.
const (
	maxEventBytes = 16 << 20
	maxEventDepth = 10000
)

var (
	errNotAnEvent = errors.New("the watch sent something other than an event")
	errTooLarge   = errors.New("a watch event is over 16 MiB")
	errTooDeep    = errors.New("a watch event is nested over 10,000 deep")
)

// eventReader cuts a stream into JSON objects, however they are spaced or split.
type eventReader struct {
	source io.Reader
	buffer []byte
	start  int
	err    error
}

// buffered returns what has been read and not yet used, from the start of the next event.
func (r *eventReader) buffered() []byte {
	rest := bytes.TrimLeft(r.buffer[r.start:], " \t\r\n")
	r.start = len(r.buffer) - len(rest)
	return rest
}

func (r *eventReader) discard(n int) { r.start += n }

// next returns the next object as soon as its last byte is there. It holds until the next call.
func (r *eventReader) next() ([]byte, error) {
	depth, inString := 0, false
	for i := 0; ; {
		data := r.buffered()
		if len(data) > 0 && data[0] != '{' {
			return nil, errNotAnEvent
		}
		for ; i < len(data); i++ {
			switch b := data[i]; {
			case b == '"':
				inString = !inString
			case inString && b == '\\':
				i++
			case inString:
			case b == '{' || b == '[':
				if depth++; depth > maxEventDepth {
					return nil, errTooDeep
				}
			case b == '}' || b == ']':
				if depth--; depth == 0 {
					r.discard(i + 1)
					return data[:i+1], nil
				}
			}
		}
		switch {
		case len(data) >= maxEventBytes:
			return nil, errTooLarge
		case errors.Is(r.err, io.EOF) && len(data) > 0:
			return nil, io.ErrUnexpectedEOF
		case r.err != nil:
			return nil, r.err
		}
		r.fill()
	}
}

func (r *eventReader) fill() {
	if r.start > 0 {
		r.buffer, r.start = r.buffer[:copy(r.buffer, r.buffer[r.start:])], 0
	}
	r.buffer = slices.Grow(r.buffer, 64<<10)
	var n int
	n, r.err = r.source.Read(r.buffer[len(r.buffer):min(cap(r.buffer), maxEventBytes)])
	r.buffer = r.buffer[:len(r.buffer)+n]
}
