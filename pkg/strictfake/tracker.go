package strictfake

import (
	"context"
	"encoding/json"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/testing"

	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/server/seed"
)

// tracker is a testing.ObjectTracker. All but Add go through the server. A tracker has no
// subresources, so a write is two requests, which show as one change.
type tracker struct {
	adapter *adapter
	seeder  seed.Seeder
	options Options
}

func (t *tracker) do(ctx context.Context, action testing.Action) (runtime.Object, error) {
	handled, object, err := t.adapter.send(ctx, action)
	if !handled {
		return nil, &meta.NoResourceMatchError{PartialResource: action.GetResource()}
	}
	return object, err
}

// write sends an action, and then the one that next makes of its answer, if any.
func (t *tracker) write(dryRun []string, action testing.Action, next func(written runtime.Object) testing.Action) error {
	return t.adapter.store.Atomically(context.Background(), len(dryRun) > 0, func(ctx context.Context) error {
		written, err := t.do(ctx, action)
		if err == nil && next != nil {
			_, err = t.do(ctx, next(written))
		}
		return err
	})
}

func hasStatus(object runtime.Object) (bool, error) {
	given, err := convert.To[struct {
		Status map[string]json.RawMessage `json:"status"`
	}](object)
	return err == nil && len(given.Status) > 0, err
}

func first[T any](options []T) (option T) {
	if len(options) > 0 {
		option = options[0]
	}
	return option
}

func (t *tracker) Get(resource schema.GroupVersionResource, namespace, name string, options ...metav1.GetOptions) (runtime.Object, error) {
	return t.do(context.Background(), testing.NewGetActionWithOptions(resource, namespace, name, first(options)))
}

func (t *tracker) List(
	resource schema.GroupVersionResource,
	kind schema.GroupVersionKind,
	namespace string,
	options ...metav1.ListOptions,
) (runtime.Object, error) {
	return t.do(context.Background(), testing.NewListActionWithOptions(resource, kind, namespace, first(options)))
}

func (t *tracker) Create(
	resource schema.GroupVersionResource,
	object runtime.Object,
	namespace string,
	options ...metav1.CreateOptions,
) error {
	o := first(options)
	create := testing.NewCreateActionWithOptions(
		resource,
		namespace,
		object,
		metav1.CreateOptions{FieldManager: o.FieldManager, FieldValidation: o.FieldValidation},
	)
	if has, err := hasStatus(object); err != nil {
		return err
	} else if !has {
		return t.write(o.DryRun, create, nil)
	}
	return t.write(o.DryRun, create, func(created runtime.Object) testing.Action {
		return testing.NewUpdateSubresourceActionWithOptions(
			resource,
			"status",
			namespace,
			after(created, object),
			metav1.UpdateOptions{FieldManager: o.FieldManager},
		)
	})
}

func (t *tracker) Update(
	resource schema.GroupVersionResource,
	object runtime.Object,
	namespace string,
	options ...metav1.UpdateOptions,
) error {
	o := first(options)
	o.DryRun = nil
	// The status goes first, since dropping a finalizer may delete.
	status := testing.NewUpdateSubresourceActionWithOptions(resource, "status", namespace, object, o)
	return t.write(first(options).DryRun, status, func(written runtime.Object) testing.Action {
		return testing.NewUpdateActionWithOptions(resource, namespace, after(written, object), o)
	})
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
func (t *tracker) Patch(
	resource schema.GroupVersionResource,
	object runtime.Object,
	namespace string,
	options ...metav1.PatchOptions,
) error {
	o := first(options)
	return t.Update(
		resource,
		object,
		namespace,
		metav1.UpdateOptions{DryRun: o.DryRun, FieldManager: o.FieldManager, FieldValidation: o.FieldValidation},
	)
}

func (t *tracker) Apply(
	resource schema.GroupVersionResource,
	object runtime.Object,
	namespace string,
	options ...metav1.PatchOptions,
) error {
	accessor, err := meta.Accessor(object)
	if err != nil {
		return err
	}
	body, err := json.Marshal(object)
	if err != nil {
		return err
	}
	// The object may be one that was read, and an apply may not have managedFields.
	if body, err = jsonpatch.MergePatch(body, []byte(`{"metadata":{"managedFields":null}}`)); err != nil {
		return err
	}
	o := first(options)
	o.DryRun = nil
	apply := testing.NewPatchActionWithOptions(resource, namespace, accessor.GetName(), types.ApplyPatchType, body, o)
	if has, err := hasStatus(object); err != nil {
		return err
	} else if !has {
		return t.write(first(options).DryRun, apply, nil)
	}
	// The first request has checked the resourceVersion, and moved it on.
	withoutVersion, err := jsonpatch.MergePatch(body, []byte(`{"metadata":{"resourceVersion":null}}`))
	if err != nil {
		return err
	}
	return t.write(first(options).DryRun, apply, func(runtime.Object) testing.Action {
		return testing.NewPatchSubresourceActionWithOptions(
			resource,
			namespace,
			accessor.GetName(),
			types.ApplyPatchType,
			withoutVersion,
			o,
			"status",
		)
	})
}

func (t *tracker) Delete(resource schema.GroupVersionResource, namespace, name string, options ...metav1.DeleteOptions) error {
	_, err := t.do(context.Background(), testing.NewDeleteActionWithOptions(resource, namespace, name, first(options)))
	return err
}

func (t *tracker) Watch(resource schema.GroupVersionResource, namespace string, options ...metav1.ListOptions) (watch.Interface, error) {
	handled, watcher, err := t.adapter.reactToWatch(testing.NewWatchActionWithOptions(resource, namespace, first(options)))
	if !handled {
		return nil, &meta.NoResourceMatchError{PartialResource: resource}
	}
	return watcher, err
}
