package operator

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clientfeatures "k8s.io/client-go/features"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ironpool-dev/ironpool"
	"github.com/ironpool-dev/ironpool/internal/sdk/gotype"
	"github.com/ironpool-dev/ironpool/internal/sdk/safewrite"
)

// safeClient leaves every request to the stock client. For the kinds that it handles, it supplies the body of a write, and decodes the answer to a read.
type safeClient struct {
	client.Client
	kinds handledKinds
}

func newClient(newStock client.NewClientFunc, config *rest.Config, given client.Options, options []ironpool.Option) (_ client.Client, err error) {
	// These three wrap the client. They go around ours, which must see the options that they add.
	stockOptions := given
	stockOptions.DryRun, stockOptions.FieldOwner, stockOptions.FieldValidation = nil, "", ""
	if stockOptions.Scheme, err = orDefault(given.Scheme); err != nil {
		return nil, err
	}
	// With this gate client-go chooses CBOR, which controller-runtime cannot encode.
	if config.ContentType == "" && clientfeatures.FeatureGates().Enabled(clientfeatures.ClientsPreferCBOR) {
		config = rest.CopyConfig(config)
		config.ContentType = runtime.ContentTypeJSON
	}
	plain, exchanging, err := withExchanges(config, given.HTTPClient)
	if err != nil {
		return nil, err
	}
	stockOptions.HTTPClient = exchanging
	stock, stockErr := newStock(config, stockOptions)
	handledKinds, kindsErr := findHandled(config, plain, stockOptions.Scheme, options)
	if err := errors.Join(stockErr, kindsErr); err != nil {
		return nil, err
	}

	var c client.Client = safeClient{Client: stock, kinds: handledKinds}
	if ptr.Deref(given.DryRun, false) {
		c = client.NewDryRunClient(c)
	}
	if given.FieldOwner != "" {
		c = client.WithFieldOwner(c, given.FieldOwner)
	}
	if given.FieldValidation != "" {
		c = client.WithFieldValidation(c, client.FieldValidation(given.FieldValidation))
	}
	return c, nil
}

func (c safeClient) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	return c.read(ctx, object, func(ctx context.Context) error { return c.Client.Get(ctx, key, object, options...) })
}

func (c safeClient) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	return c.read(ctx, list, func(ctx context.Context) error { return c.Client.List(ctx, list, options...) })
}

func (c safeClient) read(ctx context.Context, into runtime.Object, stock func(context.Context) error) error {
	h := c.kinds.decoding(into)
	if h == nil {
		return stock(ctx)
	}
	e := &exchange{handled: h}
	if err := stock(e.in(ctx)); err != nil || e.answer == nil {
		return err // With no answer, a cache has served it.
	}
	return h.decoder.Into(e.answer, into)
}

func (c safeClient) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	h := c.kinds.typed(object)
	if h == nil {
		return c.Client.Create(ctx, object, options...)
	}
	given := safewrite.OfCreate(*new(client.CreateOptions).ApplyOptions(options).AsCreateOptions())
	return h.write(object, "", given, func(ctx context.Context, final metav1.PatchOptions) error {
		return c.Client.Create(ctx, object, append(slices.Clip(options), client.FieldValidation(final.FieldValidation))...)
	}).Create(ctx, object)
}

func (c safeClient) Update(ctx context.Context, object client.Object, options ...client.UpdateOption) error {
	h := c.kinds.typed(object)
	if h == nil {
		return c.Client.Update(ctx, object, options...)
	}
	given := safewrite.OfUpdate(*new(client.UpdateOptions).ApplyOptions(options).AsUpdateOptions())
	return h.write(object, "", given, func(ctx context.Context, final metav1.PatchOptions) error {
		return c.Client.Update(ctx, object, append(slices.Clip(options), client.FieldValidation(final.FieldValidation))...)
	}).Update(ctx, object)
}

func (c safeClient) Patch(ctx context.Context, object client.Object, patch client.Patch, options ...client.PatchOption) error {
	h := c.patching(object, patch)
	if h == nil {
		return c.Client.Patch(ctx, object, patch, options...)
	}
	given := *new(client.PatchOptions).ApplyOptions(options).AsPatchOptions()
	write := h.write(object, "", given, func(ctx context.Context, final metav1.PatchOptions) error {
		return c.Client.Patch(ctx, object, patch, append(slices.Clip(options), &client.PatchOptions{Force: final.Force}, client.FieldValidation(final.FieldValidation))...)
	})
	return sendPatch(ctx, write, object, patch)
}

// patching returns nil for a patch that is to be sent as it is. An apply is never such a one, whatever it was made from.
func (c safeClient) patching(object client.Object, patch client.Patch) *handled {
	if _, isUnstructured := object.(runtime.Unstructured); isUnstructured && patch.Type() == types.ApplyPatchType {
		return c.kinds.named(object.GetObjectKind().GroupVersionKind())
	}
	return c.kinds.typed(object)
}

func sendPatch(ctx context.Context, write safewrite.Write, object client.Object, patch client.Patch) error {
	data, err := patch.Data(object)
	if err != nil {
		return err
	}
	isMadeFromTheType := reflect.TypeOf(patch) == reflect.TypeOf(client.MergeFrom(object)) || patch == client.Merge
	if isMadeFromTheType && patch.Type() == types.MergePatchType {
		return write.PatchTyped(ctx, object.GetName(), object, data)
	}
	return write.Patch(ctx, object.GetName(), patch.Type(), data)
}

func (c safeClient) Apply(ctx context.Context, config runtime.ApplyConfiguration, options ...client.ApplyOption) error {
	body, err := json.Marshal(config)
	if err != nil {
		return err
	}
	var identity metav1.PartialObjectMetadata
	if err := json.Unmarshal(body, &identity); err != nil {
		return fmt.Errorf("read the kind and the name of %T: %w", config, err)
	}
	h := c.kinds.named(identity.GroupVersionKind())
	if h == nil {
		return c.Client.Apply(ctx, config, options...)
	}
	given := *new(client.ApplyOptions).ApplyOptions(options).AsPatchOptions()
	return h.writeOf(identity.Namespace, "", given, config, func(ctx context.Context, final metav1.PatchOptions) error {
		if ptr.Deref(final.Force, false) {
			options = append(slices.Clip(options), client.ForceOwnership)
		}
		return c.Client.Apply(ctx, config, options...)
	}).Patch(ctx, identity.Name, types.ApplyPatchType, body)
}

// write returns a Write of an object, whose requests stock makes.
func (h *handled) write(object client.Object, subresource string, options metav1.PatchOptions, stock stockWrite) safewrite.Write {
	return h.writeOf(object.GetNamespace(), subresource, options, object, stock)
}

// stockWrite lets the stock client make a write, with the final options.
type stockWrite func(context.Context, metav1.PatchOptions) error

// writeOf is write for an object or a builder, into which the stock client puts the answer.
func (h *handled) writeOf(namespace, subresource string, options metav1.PatchOptions, into any, stock stockWrite) safewrite.Write {
	write := safewrite.Write{Client: h.client, Resource: h.resource, Subresource: subresource, Options: options}
	if h.isNamespaced {
		write.Namespace = namespace
	}
	write.Send = func(ctx context.Context, request safewrite.Request) error {
		e := &exchange{handled: h, body: request.Body}
		err := stock(e.in(ctx), request.Options)
		if _, isOddTime := errors.AsType[*time.ParseError](err); isOddTime && e.answer != nil {
			return gotype.Decode(e.answer, into) // The write has succeeded, and only the stock decoder has failed.
		}
		return err
	}
	return write
}
