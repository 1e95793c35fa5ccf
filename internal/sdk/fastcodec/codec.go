package fastcodec

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	kjson "sigs.k8s.io/json"

	"github.com/ironpool-dev/ironpool/internal/sdk/fastjson"
	"github.com/ironpool-dev/ironpool/internal/sdk/gotype"
)

// codec serves one version of a group. It tries the fast decoder, and leaves what that declines to the stock one.
type codec struct {
	runtime.NegotiatedSerializer
	Options
	scheme   *runtime.Scheme
	version  schema.GroupVersion
	stock    runtime.SerializerInfo
	decoders sync.Pool
}

func newCodec(types Types, version schema.GroupVersion, options Options) *codec {
	codecs := serializer.NewCodecFactory(types.Scheme)
	c := &codec{NegotiatedSerializer: codecs.WithoutConversion(), Options: options, scheme: types.Scheme, version: version}
	c.stock, _ = runtime.SerializerInfoForMediaType(codecs.SupportedMediaTypes(), runtime.ContentTypeJSON) // every codec factory has JSON
	c.decoders.New = func() any {
		decoder := fastjson.NewDecoder(types.Decode)
		decoder.SkipManagedFields = options.SkipManagedFields
		return decoder
	}
	return c
}

// SupportedMediaTypes is called once for each response, so each watch gets a stream of its own.
func (c *codec) SupportedMediaTypes() []runtime.SerializerInfo {
	info, s := c.stock, &stream{codec: c}
	info.Serializer = objectSerializer{c.stock.Serializer, s}
	info.StreamSerializer = &runtime.StreamSerializerInfo{
		EncodesAsText: true,
		Serializer:    eventSerializer{c.stock.Serializer, s},
		Framer:        framer{c.stock.StreamSerializer.Framer, s},
	}
	return []runtime.SerializerInfo{info}
}

func (c *codec) decode(
	data []byte,
	defaults *schema.GroupVersionKind,
	into runtime.Object,
) (runtime.Object, *schema.GroupVersionKind, error) {
	if kind, ok := c.decodeFast(data, into); ok {
		return into, &kind, nil
	}
	data, object, kind, err := c.decodeMended(data, defaults, into)
	switch {
	case err == nil:
		return object, kind, c.trim(object)
	case kind != nil && kind.GroupVersion() == c.version && strings.HasSuffix(kind.Kind, "List"):
		return c.salvage(data, *kind, into, err)
	}
	if _, named := c.name(data, kind, err); named != nil {
		err = named
	}
	return nil, kind, err
}

// decodeMended is the stock decoding, tried again if it fails on a time that the server takes. It returns the text that it tried last.
func (c *codec) decodeMended(
	data []byte, defaults *schema.GroupVersionKind, into runtime.Object,
) ([]byte, runtime.Object, *schema.GroupVersionKind, error) {
	object, kind, err := c.stock.Serializer.Decode(data, defaults, into)
	if err == nil || kind == nil {
		return data, object, kind, err
	}
	mended, wasMended := gotype.Mend(data, c.scheme.AllKnownTypes()[*kind])
	if !wasMended {
		return data, object, kind, err
	}
	if into != nil {
		reflect.ValueOf(into).Elem().SetZero()
	}
	object, kind, err = c.stock.Serializer.Decode(mended, defaults, into)
	return mended, object, kind, err
}

func (c *codec) decodeFast(data []byte, into runtime.Object) (kind schema.GroupVersionKind, ok bool) {
	target := reflect.ValueOf(into)
	if target.Kind() != reflect.Pointer || target.IsNil() || !target.Elem().IsZero() {
		return kind, false
	}
	decoder := c.decoders.Get().(*fastjson.Decoder)
	defer c.decoders.Put(decoder)
	if decoder.Decode(data, into) {
		kind = into.GetObjectKind().GroupVersionKind()
		if kind.GroupVersion() == c.version && c.scheme.AllKnownTypes()[kind] == target.Elem().Type() {
			return kind, true
		}
	}
	target.Elem().SetZero()
	return kind, false
}

// trim makes the stock decoder's result the same as the fast one's.
func (c *codec) trim(object runtime.Object) error {
	if c.SkipManagedFields && meta.IsListType(object) {
		return meta.EachListItem(object, c.trim)
	}
	if accessor, ok := object.(metav1.Object); ok && c.SkipManagedFields {
		accessor.SetManagedFields(nil)
	}
	return nil
}

// name blames an error on the object in data, if at least its identity can be read.
func (*codec) name(data []byte, kind *schema.GroupVersionKind, err error) (metav1.ObjectMeta, *DecodeError) {
	var object struct {
		Metadata struct {
			Name            string    `json:"name"`
			Namespace       string    `json:"namespace"`
			UID             types.UID `json:"uid"`
			ResourceVersion string    `json:"resourceVersion"`
		} `json:"metadata"`
	}
	if kind == nil || kjson.UnmarshalCaseSensitivePreserveInts(data, &object) != nil || object.Metadata.Name == "" {
		return metav1.ObjectMeta{}, nil //nolint:nilerr // The caller returns err, with no name.
	}
	m := object.Metadata
	return metav1.ObjectMeta{Name: m.Name, Namespace: m.Namespace, UID: m.UID, ResourceVersion: m.ResourceVersion},
		&DecodeError{Kind: kind.Kind, Namespace: m.Namespace, Name: m.Name, Err: err}
}

// salvage goes through a list that did not decode item by item, to find the bad ones.
func (c *codec) salvage(
	data []byte,
	kind schema.GroupVersionKind,
	into runtime.Object,
	cause error,
) (runtime.Object, *schema.GroupVersionKind, error) {
	var list struct {
		metav1.TypeMeta `json:",inline"`
		Metadata        metav1.ListMeta   `json:"metadata"`
		Items           []json.RawMessage `json:"items"`
	}
	if kjson.UnmarshalCaseSensitivePreserveInts(data, &list) != nil {
		return nil, &kind, cause
	}
	var good []json.RawMessage
	itemKind := c.version.WithKind(strings.TrimSuffix(kind.Kind, "List"))
	for _, item := range list.Items {
		object, err := c.scheme.New(itemKind)
		if err != nil {
			return nil, &kind, errors.Join(cause, err)
		}
		if err = kjson.UnmarshalCaseSensitivePreserveInts(item, object); err == nil {
			good = append(good, item)
			continue
		}
		switch _, named := c.name(item, &itemKind, err); {
		case named == nil:
			return nil, &kind, cause
		case c.OnDecodeError == nil:
			return nil, &kind, named
		default:
			c.OnDecodeError(named)
		}
	}
	if len(good) == len(list.Items) {
		return nil, &kind, cause
	}
	list.Items = good
	list.SetGroupVersionKind(kind)
	rest, err := json.Marshal(list)
	if err != nil {
		return nil, &kind, errors.Join(cause, err)
	}
	if into != nil {
		reflect.ValueOf(into).Elem().SetZero()
	}
	return c.decode(rest, nil, into)
}
