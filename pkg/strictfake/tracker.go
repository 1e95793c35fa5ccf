package strictfake

import (
	"encoding/json"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/testing"

	"github.com/ironpool-dev/ironpool/internal/convert"
)

// tracker is a testing.ObjectTracker. All but Add go through the server. A tracker has no
// subresources, so Create, Update and Patch write the status too.
type tracker struct {
	adapter *adapter
	options Options
}

func (t *tracker) do(action testing.Action) (runtime.Object, error) {
	handled, object, err := t.adapter.react(action)
	if !handled {
		return nil, &meta.NoResourceMatchError{PartialResource: action.GetResource()}
	}
	return object, err
}

func (t *tracker) write(action testing.Action) error {
	_, err := t.do(action)
	return err
}

func first[T any](options []T) (option T) {
	if len(options) > 0 {
		option = options[0]
	}
	return option
}

func (t *tracker) Get(resource schema.GroupVersionResource, namespace, name string, options ...metav1.GetOptions) (runtime.Object, error) {
	return t.do(testing.NewGetActionWithOptions(resource, namespace, name, first(options)))
}

func (t *tracker) List(resource schema.GroupVersionResource, kind schema.GroupVersionKind, namespace string, options ...metav1.ListOptions) (runtime.Object, error) {
	return t.do(testing.NewListActionWithOptions(resource, kind, namespace, first(options)))
}

func (t *tracker) Create(resource schema.GroupVersionResource, object runtime.Object, namespace string, options ...metav1.CreateOptions) error {
	o := first(options)
	given, err := convert.Unstructured(object)
	if err != nil {
		return err
	}
	if given.Object["status"] == nil {
		return t.write(testing.NewCreateActionWithOptions(resource, namespace, object, o))
	}
	// Checked first, so that a bad status leaves no object behind.
	if _, errs := validate(given); len(errs) > 0 {
		return apierrors.NewInvalid(given.GroupVersionKind().GroupKind(), given.GetName(), errs)
	}
	created, err := t.do(testing.NewCreateActionWithOptions(resource, namespace, object, o))
	if err != nil || len(o.DryRun) > 0 {
		return err
	}
	return t.write(testing.NewUpdateSubresourceActionWithOptions(resource, "status", namespace, after(created, object), metav1.UpdateOptions{FieldManager: o.FieldManager}))
}

func (t *tracker) Update(resource schema.GroupVersionResource, object runtime.Object, namespace string, options ...metav1.UpdateOptions) error {
	o, trial := first(options), first(options)
	trial.DryRun = []string{metav1.DryRunAll}
	// Tried first, so that nothing is half written, and written last, since dropping a finalizer may delete.
	if err := t.write(testing.NewUpdateActionWithOptions(resource, namespace, object, trial)); err != nil {
		return err
	}
	written, err := t.do(testing.NewUpdateSubresourceActionWithOptions(resource, "status", namespace, object, o))
	if err != nil {
		return err
	}
	return t.write(testing.NewUpdateActionWithOptions(resource, namespace, after(written, object), o))
}

// after returns a copy of object for a write that follows the one that returned written.
func after(written, object runtime.Object) runtime.Object {
	object = object.DeepCopyObject()
	from, to := written.(metav1.Object), object.(metav1.Object)
	to.SetName(from.GetName())
	to.SetUID(from.GetUID())
	to.SetResourceVersion(from.GetResourceVersion())
	to.SetManagedFields(from.GetManagedFields())
	return object
}

// Patch is given the object as patched.
func (t *tracker) Patch(resource schema.GroupVersionResource, object runtime.Object, namespace string, options ...metav1.PatchOptions) error {
	o := first(options)
	return t.Update(resource, object, namespace, metav1.UpdateOptions{DryRun: o.DryRun, FieldManager: o.FieldManager, FieldValidation: o.FieldValidation})
}

func (t *tracker) Apply(resource schema.GroupVersionResource, object runtime.Object, namespace string, options ...metav1.PatchOptions) error {
	accessor, err := meta.Accessor(object)
	if err != nil {
		return err
	}
	body, err := json.Marshal(object)
	if err != nil {
		return err
	}
	return t.write(testing.NewPatchActionWithOptions(resource, namespace, accessor.GetName(), types.ApplyPatchType, body, first(options)))
}

func (t *tracker) Delete(resource schema.GroupVersionResource, namespace, name string, options ...metav1.DeleteOptions) error {
	return t.write(testing.NewDeleteActionWithOptions(resource, namespace, name, first(options)))
}

func (t *tracker) Watch(resource schema.GroupVersionResource, namespace string, options ...metav1.ListOptions) (watch.Interface, error) {
	handled, watcher, err := t.adapter.reactToWatch(testing.NewWatchActionWithOptions(resource, namespace, first(options)))
	if !handled {
		return nil, &meta.NoResourceMatchError{PartialResource: resource}
	}
	return watcher, err
}
