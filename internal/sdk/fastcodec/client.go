// Package fastcodec puts the decoder of fastjson into client-go's REST client.
package fastcodec

import (
	"fmt"
	"io"
	"net/http"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer/streaming"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	restclientwatch "k8s.io/client-go/rest/watch"

	"github.com/ironpool-dev/ironpool/internal/sdk/fastjson"
	"github.com/ironpool-dev/ironpool/internal/sdk/fastjson/ours"
)

// Types are kinds, and the generated decoders of some of them. The rest get the stock decoder.
type Types struct {
	Scheme *runtime.Scheme
	Decode fastjson.Root
}

// Ours returns the Types that have the decoders of ironpool's kinds.
func Ours(scheme *runtime.Scheme) Types { return Types{Scheme: scheme, Decode: ours.Decode} }

// Tuned returns a copy of config whose clients get some options. The generated constructors take nothing but a
// config, so the options travel in the place of its serializer, which those constructors set anew.
func Tuned(config *rest.Config, options ...Option) *rest.Config {
	config = rest.CopyConfig(config)
	config.NegotiatedSerializer = &codec{Options: Gather(options...)}
	return config
}

// Configure gives the fast decoder to the config of one version of a group. It asks for JSON, and sends JSON.
func Configure(config *rest.Config, types Types) {
	var options Options
	if tuned, isTuned := config.NegotiatedSerializer.(*codec); isTuned {
		options = tuned.Options
	}
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	config.NegotiatedSerializer = newCodec(types, *config.GroupVersion, options)
}

// Decoder reads the answers to requests that another client has made.
type Decoder struct{ codec *codec }

// NewDecoder returns the Decoder for one version of a group.
func NewDecoder(types Types, version schema.GroupVersion, options Options) Decoder {
	return Decoder{newCodec(types, version, options)}
}

// Into overwrites an object or a list with an answer, as a typed client would give it.
func (d Decoder) Into(answer []byte, into runtime.Object) error {
	reflect.ValueOf(into).Elem().SetZero()
	decoded, _, err := d.codec.decode(answer, nil, into)
	if err != nil {
		return err
	}
	if decoded != into {
		return fmt.Errorf("the server has sent a %T in place of a %T", decoded, into)
	}
	into.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	return nil
}

// Watch returns the events of a watch's body, which it closes when it is stopped.
func (d Decoder) Watch(body io.ReadCloser) watch.Interface {
	info := d.codec.SupportedMediaTypes()[0]
	frames := streaming.NewDecoder(info.StreamSerializer.NewFrameReader(body), info.StreamSerializer.Serializer)
	events := restclientwatch.NewDecoder(frames, d.codec.DecoderToVersion(info.Serializer, nil))
	return watch.NewStreamWatcher(events, apierrors.NewClientErrorReporter(http.StatusInternalServerError, http.MethodGet, "ClientWatchDecoding"))
}
