package strictfake

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/testing"
)

// tracker is a testing.ObjectTracker. All but Add go through the server.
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
	return t.write(testing.NewCreateActionWithOptions(resource, namespace, object, first(options)))
}

func (t *tracker) Update(resource schema.GroupVersionResource, object runtime.Object, namespace string, options ...metav1.UpdateOptions) error {
	return t.write(testing.NewUpdateActionWithOptions(resource, namespace, object, first(options)))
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
