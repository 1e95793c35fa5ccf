package safewrite

import (
	"context"
	"encoding/json"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/sdk/fastjson"
)

// wholeView returns the stored object in the Go type of edited, if edited is of that version and the type loses and respells nothing of it.
// A merge would then give just the edited object. In any other case it returns nil, and the merge reports what is wrong.
func (w Write) wholeView(got rest.Result, edited runtime.Object) runtime.Object {
	if _, isOurType := edited.(*osacv1alpha1.BareMetalInstance); w.isInstance() && !isOurType {
		return nil // The rules for a host are written for our type.
	}
	view := reflect.New(reflect.TypeOf(edited).Elem()).Interface().(object)
	if got.Into(view) != nil || view.GetResourceVersion() != edited.(metav1.Object).GetResourceVersion() {
		return nil
	}
	owners := view.GetManagedFields()
	view.SetManagedFields(nil) // They are half of the text, and are kept as bytes.
	defer view.SetManagedFields(owners)
	stored, storedErr := got.Raw()
	written, writtenErr := json.Marshal(view)
	if storedErr != nil || writtenErr != nil || !fastjson.AreAlike(stored, written) {
		return nil
	}
	return view
}

// replace is Update with no merge.
func (w Write) replace(ctx context.Context, request Request, whole, edited runtime.Object) (err error) {
	copied := reflect.New(reflect.TypeOf(edited).Elem())
	copied.Elem().Set(reflect.ValueOf(edited).Elem())
	ignored := "Status"
	if w.Subresource == "status" {
		ignored = "Spec"
	}
	if part := member(copied, ignored); part.IsValid() {
		part.Set(member(reflect.ValueOf(whole), ignored))
	}
	sent := copied.Interface().(runtime.Object)
	if w.isInstance() {
		if sent, err = w.safeForHost(ctx, whole.(*osacv1alpha1.BareMetalInstance), sent.(*osacv1alpha1.BareMetalInstance)); err != nil {
			return w.refuse(request.Name, err)
		}
	}
	if w.resource().Group == karpenterGroup && mayNeedMending(sent, whole) {
		content, err := w.encode(sent)
		if err != nil {
			return err
		}
		return w.sendObject(ctx, request, content)
	}
	sent.GetObjectKind().SetGroupVersionKind(w.Client.APIVersion().WithKind(kindAt(w.resource().GroupResource())))
	if request.Body, err = json.Marshal(sent); err != nil {
		return err
	}
	return w.send(ctx, request)
}
