// Package safewrite makes the writes of every client of ironpool's change only what the caller has changed.
//
// A Go type drops the fields that it lacks, and respells others. So a write that is made from a typed object first reads the
// stored one, and carries only the caller's edit over to that. A BareMetalInstance also gets the rules of package hostrules.
package safewrite

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool/internal/sdk/await"
	"github.com/ironpool-dev/ironpool/internal/sdk/hostrules"
	"github.com/ironpool-dev/ironpool/internal/sdk/threeway"
)

// Write is one call of a client.
type Write struct {
	// Client is for the resource's version.
	Client                           rest.Interface
	Resource, Namespace, Subresource string
	// Options has those of any verb, since a patch has them all.
	Options metav1.PatchOptions
	// Into gets the server's answer.
	Into runtime.Object
	// Send, if set, makes the write itself in place of Client, and keeps the answer.
	Send func(context.Context, Request) error
	// HasNoHub says that no hub's operator can be at work, so that there is none to wait for.
	HasNoHub bool
}

// Request is a write as it is to be sent.
type Request struct {
	Method, Name string
	// PatchType is empty for a Create or an Update, whose Body is JSON.
	PatchType types.PatchType
	Body      []byte
	Options   metav1.PatchOptions
}

// OfCreate returns a Create's options as a Write has them.
func OfCreate(options metav1.CreateOptions) metav1.PatchOptions {
	return metav1.PatchOptions{DryRun: options.DryRun, FieldManager: options.FieldManager, FieldValidation: options.FieldValidation}
}

// OfUpdate returns an Update's options as a Write has them.
func OfUpdate(options metav1.UpdateOptions) metav1.PatchOptions {
	return OfCreate(metav1.CreateOptions(options))
}

// Create sends a typed object, without the status that the server would drop.
func (w Write) Create(ctx context.Context, object runtime.Object) error {
	content, err := w.encode(object)
	if err != nil {
		return err
	}
	delete(content, "status")
	if w.isNodePool() {
		if err := checkNewNodePool(object); err != nil {
			return w.refuse(nameOf(content), err)
		}
	}
	if w.isInstance() {
		if content, err = newInstance(content); err != nil {
			return err
		}
	}
	return w.sendObject(ctx, Request{Method: http.MethodPost}, content)
}

// Update stores the caller's edit of a typed object. Its resourceVersion proves which stored object that is an edit of.
func (w Write) Update(ctx context.Context, object runtime.Object) error {
	if reflect.ValueOf(object).IsNil() {
		return fmt.Errorf("write %s: the object is nil", w.Resource)
	}
	request := Request{Method: http.MethodPut, Name: object.(metav1.Object).GetName()}
	got := w.get(ctx, request.Name)
	if whole := w.wholeView(got, object); whole != nil {
		return w.replace(ctx, request, whole, object)
	}
	edited, err := w.encode(object)
	if err != nil {
		return err
	}
	stored, err := w.readAfter(ctx, request, got)
	if err != nil {
		return err
	}
	if stored == nil || stored.resourceVersion() != resourceVersionOf(edited) {
		return w.sendObject(ctx, request, edited) // The server refuses it, in its own words.
	}
	seen, err := w.view(stored, object)
	if err != nil {
		return w.refuse(request.Name, err)
	}
	merged, err := w.merge(ctx, stored, object, seen, edited)
	if err != nil {
		return w.refuse(request.Name, err)
	}
	return w.sendObject(ctx, request, merged)
}

// PatchTyped sends a merge patch that was made from typed objects, of which example is the edited one. Such a patch has the whole of each
// list that it changes, as the type sees it. So it is applied to the type's view, and the result is carried over as an edit.
func (w Write) PatchTyped(ctx context.Context, name string, example runtime.Object, patch []byte) error {
	request := Request{Method: http.MethodPatch, Name: name, PatchType: types.MergePatchType, Body: patch}
	asked, err := threeway.Decode(patch)
	if err != nil {
		return w.refuse(name, err)
	}
	if asked["spec"] == nil && asked["status"] == nil && !w.isInstance() && !w.isNodePool() {
		return w.send(ctx, request)
	}
	try := func() error {
		stored, err := w.read(ctx, request)
		if err != nil {
			return err
		}
		if stored == nil {
			return w.send(ctx, request) // The server says that it is missing.
		}
		safe := request
		if safe.Body, err = w.patchOfEdit(ctx, stored, example, patch); err != nil {
			return w.refuse(name, err)
		}
		return w.send(ctx, safe)
	}
	if resourceVersionOf(asked) != "" {
		return try() // That is the caller's own precondition.
	}
	return await.RetryStale(try)
}

// patchOfEdit returns a merge patch that the server takes only if it still has stored, or the version that the caller's names.
func (w Write) patchOfEdit(ctx context.Context, stored *storedObject, example runtime.Object, patch []byte) ([]byte, error) {
	seen, err := w.view(stored, example)
	if err != nil {
		return nil, err
	}
	seenJSON, err := json.Marshal(seen)
	if err != nil {
		return nil, err
	}
	editedJSON, err := jsonpatch.MergePatch(seenJSON, patch)
	if err != nil {
		return nil, err
	}
	edited, err := threeway.Decode(editedJSON)
	if err != nil {
		return nil, err
	}
	if w.isNodePool() {
		if err := w.mendPatched(edited, patch, example); err != nil {
			return nil, err
		}
	}
	merged, err := w.merge(ctx, stored, example, seen, edited)
	if err != nil {
		return nil, err
	}
	mergedJSON, err := json.Marshal(merged)
	if err != nil {
		return nil, err
	}
	// The patch is the difference of the two, so it gets the resourceVersion if only one has it.
	unversioned, err := jsonpatch.MergePatch(stored.text, []byte(`{"metadata":{"resourceVersion":null}}`))
	if err != nil {
		return nil, err
	}
	return jsonpatch.CreateMergePatch(unversioned, mergedJSON)
}

// Patch sends a patch that was written by hand as it is. An apply gets the rules of any other.
func (w Write) Patch(ctx context.Context, name string, patchType types.PatchType, patch []byte) error {
	request := Request{Method: http.MethodPatch, Name: name, PatchType: patchType, Body: patch}
	if patchType != types.ApplyPatchType {
		return w.send(ctx, request)
	}
	if w.isInstance() {
		return w.applyInstance(ctx, request)
	}
	return w.apply(ctx, request)
}

// merge returns the stored object with the edit that leads from seen to edited.
func (w Write) merge(ctx context.Context, stored *storedObject, example runtime.Object, seen, edited threeway.Object) (threeway.Object, error) {
	// The server ignores this part of the write, so no edit of it may fail the merge.
	ignored := "status"
	if w.Subresource == "status" {
		ignored = "spec"
	}
	delete(seen, ignored)
	delete(edited, ignored)
	merged, err := threeway.Merge(threeway.ShapeOf(example, schemaOf(w.resource().GroupResource())), stored.content, seen, edited)
	if err != nil || !w.isInstance() {
		return merged, err
	}
	return w.keepHost(ctx, stored, merged)
}

func (w Write) resource() schema.GroupVersionResource {
	return w.Client.APIVersion().WithResource(w.Resource)
}

// refuse names the object in an error that is not the server's.
func (w Write) refuse(name string, cause error) error {
	return fmt.Errorf("write %s %q: %w", w.Resource, name, cause)
}

func (w Write) sendObject(ctx context.Context, request Request, content threeway.Object) (err error) {
	if request.Body, err = json.Marshal(content); err != nil {
		return err
	}
	return w.send(ctx, request)
}

func (w Write) send(ctx context.Context, request Request) (err error) {
	request.Options = w.Options
	// By default the server drops a field that its CRD lacks, and says OK. An apply it refuses anyway.
	if w.Subresource == "" && request.PatchType != types.ApplyPatchType {
		request.Options.FieldValidation = cmp.Or(request.Options.FieldValidation, metav1.FieldValidationStrict)
	}
	if w.Send != nil {
		err = w.Send(ctx, request)
	} else {
		err = w.request(request).Do(ctx).Into(w.Into)
	}
	if w.isInstance() && lacksHostType(err) {
		return w.refuse(request.Name, hostrules.ErrNoHostType) // For an apply the server's own error is a 500, which callers would retry.
	}
	return err
}

func (w Write) request(request Request) *rest.Request {
	built := w.at(request.Method).Body(request.Body).SetHeader("Content-Type", cmp.Or(string(request.PatchType), runtime.ContentTypeJSON))
	if request.Method != http.MethodPost {
		built.Name(request.Name)
	}
	if w.Subresource != "" {
		built.SubResource(strings.Split(w.Subresource, "/")...)
	}
	return built.SpecificallyVersionedParams(&request.Options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
}

func (w Write) at(method string) *rest.Request {
	return w.Client.Verb(method).NamespaceIfScoped(w.Namespace, w.Namespace != "").Resource(w.Resource)
}

func nameOf(content threeway.Object) string {
	return (&unstructured.Unstructured{Object: content}).GetName()
}

func resourceVersionOf(content threeway.Object) string {
	return (&unstructured.Unstructured{Object: content}).GetResourceVersion()
}
