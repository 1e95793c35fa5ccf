package fastcodec

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// maxEventBytes is the stock client's limit.
	maxEventBytes = 16 << 20
	readSize      = 32 << 10
	// idleReadSize is all the buffer that a watch holds while it waits for an event.
	idleReadSize = 512
)

var (
	errNotAnEvent = errors.New("the watch sent something other than an event")
	errTooLarge   = errors.New("a watch event is over 16 MiB")
)

// eventReader cuts a stream into JSON objects, however they are spaced or split.
type eventReader struct {
	source io.Reader
	buffer []byte
	start  int
	err    error
	// buffer is in one of these, unless an event is too large for both.
	idle [idleReadSize]byte
	lent *[2 * readSize]byte
}

// buffered returns what has been read and not yet used, from the start of the next event.
func (r *eventReader) buffered() []byte {
	rest := bytes.TrimLeft(r.buffer[r.start:], " \t\r\n")
	r.start = len(r.buffer) - len(rest)
	return rest
}

func (r *eventReader) discard(n int) { r.start += n }

// line returns the next line, or nil if an event may be whole without one. It holds until the next call.
func (r *eventReader) line() []byte {
	for searched := 0; ; r.fill() {
		data := r.buffered()
		if end := bytes.IndexByte(data[searched:], '\n'); end >= 0 {
			return data[:searched+end]
		}
		// Unless the last byte closes something, the sender is in the middle of an event and more will come.
		if searched = len(data); r.err != nil || searched >= maxEventBytes || bytes.HasSuffix(bytes.TrimSpace(data), []byte("}")) {
			return nil
		}
	}
}

// arrivedLine is line for what has been read already. It never waits.
func (r *eventReader) arrivedLine() []byte {
	line, _, isWhole := bytes.Cut(r.buffered(), []byte("\n"))
	if !isWhole {
		return nil
	}
	return line
}

// next returns the next object as soon as its last byte is there. It holds until the next call.
func (r *eventReader) next() ([]byte, error) {
	decoder := jsontext.NewDecoder(&lookahead{events: r}, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	event, err := decoder.ReadValue()
	switch {
	case err == nil && event.Kind() != '{':
		return nil, errNotAnEvent
	case errors.Is(err, io.ErrUnexpectedEOF):
		return nil, io.ErrUnexpectedEOF // client-go compares it
	case err != nil && r.err != nil && errors.Is(err, r.err):
		return nil, r.err
	case err != nil:
		return nil, err
	}
	r.discard(int(decoder.InputOffset()))
	return event, nil
}

// lookahead reads an eventReader's bytes without using them up.
type lookahead struct {
	events *eventReader
	at     int
}

func (l *lookahead) Read(into []byte) (int, error) {
	for r := l.events; ; r.fill() {
		switch unread := r.buffered()[l.at:]; {
		case len(unread) > 0:
			n := copy(into, unread)
			l.at += n
			return n, nil
		case l.at >= maxEventBytes:
			return 0, errTooLarge
		case r.err != nil:
			return 0, r.err
		}
	}
}

// buffers are lent to the watches that are in the middle of an event.
var buffers = sync.Pool{New: func() any { return new([2 * readSize]byte) }}

func (r *eventReader) fill() {
	unread := r.buffer[r.start:]
	switch {
	case len(unread) == 0:
		if r.lent != nil {
			buffers.Put(r.lent)
		}
		r.buffer, r.lent = r.idle[:0], nil
	case r.lent == nil:
		r.lent = buffers.Get().(*[2 * readSize]byte)
		r.buffer = r.lent[:copy(r.lent[:], unread)]
	default:
		r.buffer = slices.Grow(r.buffer[:copy(r.buffer, unread)], readSize)
	}
	room := r.buffer[len(r.buffer):min(cap(r.buffer), maxEventBytes)]
	n, err := r.source.Read(room)
	r.buffer, r.start, r.err = r.buffer[:len(r.buffer)+n], 0, err
}
