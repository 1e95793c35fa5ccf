package fastcodec

import (
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/ironpool-dev/ironpool/internal/sdk/fastjson"
)

// stream is one watch. client-go reads each event in three steps: its frame, its type and its object.
// Here the first step decodes all of it, and the other two hand over the result.
type stream struct {
	*codec
	io.Closer
	events eventReader
	// kind is what the watch is on. The first event tells, which the stock decoder reads.
	kind schema.GroupVersionKind

	// current is the event that client-go is reading, and waiting are those decoded ahead of it.
	current event
	waiting []event
}

type event struct {
	eventType string
	object    runtime.Object
}

type framer struct {
	runtime.Framer
	stream *stream
}

func (f framer) NewFrameReader(body io.ReadCloser) io.ReadCloser {
	f.stream.Closer, f.stream.events = body, eventReader{source: body}
	return f.stream
}

// Read moves to the next event, and returns a frame of one byte that stands for it.
func (s *stream) Read(frame []byte) (int, error) {
	var err error
	if s.current, err = s.nextEvent(); err != nil {
		return 0, err
	}
	return copy(frame, " "), nil
}

func (s *stream) nextEvent() (event, error) {
	if len(s.waiting) == 0 {
		s.decodeArrived()
	}
	if len(s.waiting) > 0 {
		first := s.waiting[0]
		clear(s.waiting[:1]) // An idle watch should keep no object alive.
		s.waiting = s.waiting[1:]
		return first, nil
	}
	data, err := s.events.next()
	if err != nil {
		return event{}, err
	}
	if decoded, accepted := s.decodeFast(data); accepted {
		return decoded, nil
	}
	return s.decodeStock(data)
}

// decodeArrived waits for one event, and decodes it with those that came in the same read. Handing them over
// together wakes the receiver's thread once, not once for each. It stops at an event that the fast decoder
// declines, or that is not on a line of its own as servers send them.
func (s *stream) decodeArrived() {
	for line := s.events.line(); line != nil; line = s.events.arrivedLine() {
		decoded, accepted := s.decodeFast(line)
		if !accepted {
			return
		}
		s.events.discard(len(line))
		s.waiting = append(s.waiting, decoded)
	}
}

func (s *stream) decodeFast(data []byte) (_ event, accepted bool) {
	object, err := s.scheme.New(s.kind)
	if err != nil { // before the first event
		return event{}, false
	}
	// A decoder has tables of 100 KB, so an idle watch holds none.
	decoder := s.decoders.Get().(*fastjson.Decoder)
	defer s.decoders.Put(decoder)
	eventType, accepted := decoder.DecodeEvent(data, object)
	return event{eventType, object}, accepted && object.GetObjectKind().GroupVersionKind() == s.kind
}

func (s *stream) decodeStock(data []byte) (event, error) {
	var sent metav1.WatchEvent
	decoded, _, err := s.stock.StreamSerializer.Decode(data, nil, &sent)
	if err != nil {
		return event{}, err
	}
	if decoded != &sent {
		return event{}, errNotAnEvent
	}
	_, object, kind, err := s.decodeMended(sent.Object.Raw, nil, nil)
	if kind != nil && kind.GroupVersion() == s.version && isObject(s.scheme, *kind) {
		s.kind = *kind
	}
	if err == nil {
		return event{sent.Type, object}, s.trim(object)
	}
	identity, named := s.name(sent.Object.Raw, kind, err)
	if named == nil || *kind != s.kind {
		return event{}, err
	}
	if s.OnDecodeError == nil {
		return event{}, named
	}
	s.OnDecodeError(named)
	if sent.Type != string(watch.Deleted) {
		sent.Type, identity = string(watch.Bookmark), metav1.ObjectMeta{ResourceVersion: identity.ResourceVersion}
	}
	if object, err = s.scheme.New(s.kind); err != nil {
		return event{}, err
	}
	*object.(metav1.ObjectMetaAccessor).GetObjectMeta().(*metav1.ObjectMeta) = identity
	return event{sent.Type, object}, nil
}

// isObject tells a kind from its list and from the options that a scheme has beside it.
func isObject(scheme *runtime.Scheme, kind schema.GroupVersionKind) bool {
	return scheme.Recognizes(kind.GroupVersion().WithKind(kind.Kind + "List"))
}

type eventSerializer struct {
	runtime.Encoder
	stream *stream
}

func (e eventSerializer) Decode(
	_ []byte,
	_ *schema.GroupVersionKind,
	into runtime.Object,
) (runtime.Object, *schema.GroupVersionKind, error) {
	sent, ok := into.(*metav1.WatchEvent)
	if !ok {
		return nil, nil, errNotAnEvent
	}
	sent.Type = e.stream.current.eventType
	return sent, nil, nil
}

type objectSerializer struct {
	runtime.Encoder
	stream *stream
}

func (o objectSerializer) Decode(
	data []byte,
	defaults *schema.GroupVersionKind,
	into runtime.Object,
) (runtime.Object, *schema.GroupVersionKind, error) {
	if object := o.stream.current.object; object != nil {
		o.stream.current.object = nil
		return object, new(object.GetObjectKind().GroupVersionKind()), nil
	}
	return o.stream.decode(data, defaults, into)
}
