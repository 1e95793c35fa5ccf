package operator

import (
	"fmt"
	"net/http"
	"reflect"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/fastcodec"
	"github.com/ironpool-dev/ironpool/internal/sdk/safewrite"
)

// handled is what a client or a cache needs for one of the kinds that this package takes care of.
type handled struct {
	kind         schema.GroupVersionKind
	resource     string
	isNamespaced bool
	// client makes the reads that a safe write needs.
	client  rest.Interface
	decoder fastcodec.Decoder
	// hasOwnDecoding is false for a kind of Karpenter's, unless its decoder was asked for.
	hasOwnDecoding bool
}

// handledKinds are those of a scheme, by their Go types and those of their lists.
type handledKinds map[reflect.Type]*handled

func findHandled(config *rest.Config, httpClient *http.Client, scheme *runtime.Scheme, given []ironpool.Option) (handledKinds, error) {
	options, all := fastcodec.Gather(given...), handledKinds{}
	for kind, goType := range scheme.AllKnownTypes() {
		resource, isNamespaced, isKnown := safewrite.Locate(kind.GroupKind())
		if !isKnown || reflect.PointerTo(goType).Implements(reflect.TypeFor[runtime.Unstructured]()) {
			continue
		}
		types := fastcodec.Ours(scheme)
		_, hasOwnDecoding := kinds.At(schema.GroupResource{Group: kind.Group, Resource: resource})
		if decode := options.Decoders[kind.Group]; decode != nil {
			types.Decode, hasOwnDecoding = decode, true
		}
		own := rest.CopyConfig(config)
		own.GroupVersion, own.APIPath = new(kind.GroupVersion()), "/apis"
		fastcodec.Configure(own, types)
		client, err := rest.RESTClientForConfigAndClient(own, httpClient)
		if err != nil {
			return nil, fmt.Errorf("make a client for %s: %w", kind.Kind, err)
		}
		h := &handled{
			kind: kind, resource: resource, isNamespaced: isNamespaced, client: client,
			decoder: fastcodec.NewDecoder(types, kind.GroupVersion(), options), hasOwnDecoding: hasOwnDecoding,
		}
		all[reflect.PointerTo(goType)] = h
		if listType, hasList := scheme.AllKnownTypes()[h.listKind()]; hasList {
			all[reflect.PointerTo(listType)] = h
		}
	}
	return all, nil
}

func (h *handled) listKind() schema.GroupVersionKind {
	return h.kind.GroupVersion().WithKind(h.kind.Kind + "List")
}

// typed returns nil for an unstructured or a metadata-only object, and for one of another kind.
func (all handledKinds) typed(object runtime.Object) *handled { return all[reflect.TypeOf(object)] }

// decoding is typed for a read, which is left to the stock decoder unless ours does better.
func (all handledKinds) decoding(object runtime.Object) *handled {
	if h := all.typed(object); h != nil && h.hasOwnDecoding {
		return h
	}
	return nil
}

// named returns nil for another kind.
func (all handledKinds) named(kind schema.GroupVersionKind) *handled {
	for _, h := range all {
		if h.kind == kind {
			return h
		}
	}
	return nil
}
