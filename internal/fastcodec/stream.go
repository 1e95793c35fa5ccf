package fastcodec

import (
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/ironpool-dev/ironpool/internal/fastjson"
)

// stream is one watch. client-go reads each event in three steps: its frame, its type and its object.
// Here the first step decodes all of it, and the other two hand over the result.
type stream struct {
	*codec
	io.Closer
	events  eventReader
	decoder *fastjson.Decoder
	// kind is what the watch is on. The first event tells, which the stock decoder reads.
	kind schema.GroupVersionKind

	eventType string
	object    runtime.Object
}

type framer struct {
	runtime.Framer
	stream *stream
}

func (f framer) NewFrameReader(body io.ReadCloser) io.ReadCloser {
	f.stream.Closer, f.stream.events = body, eventReader{source: body}
	f.stream.decoder = f.stream.decoders.Get().(*fastjson.Decoder)
	return f.stream
}

// Read decodes the next event, and returns a frame of one byte that stands for it.
func (s *stream) Read(frame []byte) (int, error) {
	// Servers put each event on a line. If that is so here, one pass finds its end and decodes it.
	if line := s.events.line(); line != nil && s.decodeFast(line) {
		s.events.discard(len(line))
		return copy(frame, " "), nil
	}
	event, err := s.events.next()
	if err == nil && !s.decodeFast(event) {
		err = s.decodeStock(event)
	}
	if err != nil {
		return 0, err
	}
	return copy(frame, " "), nil
}

func (s *stream) decodeFast(event []byte) (ok bool) {
	object, err := s.scheme.New(s.kind)
	if err != nil { // before the first event
		return false
	}
	s.eventType, ok = s.decoder.DecodeEvent(event, object)
	s.object = object
	return ok && object.GetObjectKind().GroupVersionKind() == s.kind
}

func (s *stream) decodeStock(data []byte) error {
	var event metav1.WatchEvent
	decoded, _, err := s.stock.StreamSerializer.Decode(data, nil, &event)
	if err != nil {
		return err
	}
	if decoded != &event {
		return errNotAnEvent
	}
	s.eventType = event.Type
	var kind *schema.GroupVersionKind
	s.object, kind, err = s.stock.Serializer.Decode(event.Object.Raw, nil, nil)
	if kind != nil && kind.GroupVersion() == s.version && isObject(s.scheme, *kind) {
		s.kind = *kind
	}
	if err == nil {
		return s.trim(s.object)
	}
	identity, named := s.name(event.Object.Raw, kind, err)
	if named == nil || *kind != s.kind {
		return err
	}
	if s.onDecodeError == nil {
		return s.asError(named)
	}
	s.onDecodeError(named)
	if s.eventType != string(watch.Deleted) {
		s.eventType, identity = string(watch.Bookmark), metav1.ObjectMeta{ResourceVersion: identity.ResourceVersion}
	}
	if s.object, err = s.scheme.New(s.kind); err == nil {
		*s.object.(metav1.ObjectMetaAccessor).GetObjectMeta().(*metav1.ObjectMeta) = identity
	}
	return err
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
	event, ok := into.(*metav1.WatchEvent)
	if !ok {
		return nil, nil, errNotAnEvent
	}
	event.Type = e.stream.eventType
	return event, nil, nil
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
	if object := o.stream.object; object != nil {
		o.stream.object = nil
		return object, new(object.GetObjectKind().GroupVersionKind()), nil
	}
	return o.stream.decode(data, defaults, into)
}
