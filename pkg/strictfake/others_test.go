//go:build realserver

package strictfake_test

import (
	"context"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	crclient "sigs.k8s.io/controller-runtime/pkg/client"
	crfake "sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/ironpool-dev/ironpool/applyconfiguration"
	"github.com/ironpool-dev/ironpool/clientset/versioned/scheme"
)

// controllerRuntimeBackend is that library's fake, set up as well as it can be.
func controllerRuntimeBackend() backend {
	builder := crfake.NewClientBuilder().
		WithScheme(scheme.Scheme).
		WithTypeConverters(applyconfiguration.NewTypeConverter(scheme.Scheme)).
		WithReturnManagedFields()
	for _, k := range kinds {
		object := k.new().(crclient.Object)
		builder.WithStatusSubresource(object).
			WithIndex(object, "metadata.name", func(o crclient.Object) []string { return []string{o.GetName()} })
	}
	fake := builder.Build()
	return func(k kind) client { return controllerRuntime{fake, k} }
}

type controllerRuntime struct {
	crclient.WithWatch
	kind kind
}

func (c controllerRuntime) place(object runtime.Object) crclient.Object {
	placed := object.(crclient.Object)
	if placed.GetNamespace() == "" {
		placed.SetNamespace(c.kind.namespace)
	}
	return placed
}

func (c controllerRuntime) named(name string) crclient.Object {
	object := c.place(c.kind.new())
	object.SetName(name)
	return object
}

func (c controllerRuntime) create(ctx context.Context, object runtime.Object, o metav1.CreateOptions) (runtime.Object, error) {
	return object, c.Create(ctx, c.place(object), &crclient.CreateOptions{DryRun: o.DryRun, FieldManager: o.FieldManager})
}

func (c controllerRuntime) get(ctx context.Context, name string) (runtime.Object, error) {
	object := c.named(name)
	return object, c.Get(ctx, crclient.ObjectKeyFromObject(object), object)
}

func (c controllerRuntime) update(
	ctx context.Context,
	object runtime.Object,
	subresource string,
	o metav1.UpdateOptions,
) (runtime.Object, error) {
	options := crclient.UpdateOptions{DryRun: o.DryRun, FieldManager: o.FieldManager}
	if subresource != "" {
		return object, c.Status().Update(ctx, c.place(object), &crclient.SubResourceUpdateOptions{UpdateOptions: options})
	}
	return object, c.Update(ctx, c.place(object), &options)
}

func (c controllerRuntime) patch(
	ctx context.Context,
	name string,
	patchType types.PatchType,
	body []byte,
	subresource string,
	o metav1.PatchOptions,
) (runtime.Object, error) {
	object, patch := c.named(name), crclient.RawPatch(patchType, body)
	options := crclient.PatchOptions{DryRun: o.DryRun, FieldManager: o.FieldManager, Force: o.Force, FieldValidation: o.FieldValidation}
	if subresource != "" {
		return object, c.Status().Patch(ctx, object, patch, &crclient.SubResourcePatchOptions{PatchOptions: options})
	}
	return object, c.Patch(ctx, object, patch, &options)
}

func (c controllerRuntime) delete(ctx context.Context, name string, o metav1.DeleteOptions) error {
	return c.Delete(ctx,
		c.named(name),
		&crclient.DeleteOptions{DryRun: o.DryRun, Preconditions: o.Preconditions, PropagationPolicy: o.PropagationPolicy},
	)
}

func (c controllerRuntime) selection(o metav1.ListOptions) *crclient.ListOptions {
	options := &crclient.ListOptions{Namespace: c.kind.namespace, Limit: o.Limit, Continue: o.Continue, Raw: &o}
	options.LabelSelector, _ = labels.Parse(o.LabelSelector) // the scenarios' all parse
	if o.FieldSelector != "" {
		options.FieldSelector = fields.ParseSelectorOrDie(o.FieldSelector)
	}
	return options
}

func (c controllerRuntime) deleteAll(ctx context.Context, o metav1.DeleteOptions, selected metav1.ListOptions) error {
	return c.DeleteAllOf(ctx,
		c.named(""),
		&crclient.DeleteAllOfOptions{ListOptions: *c.selection(selected), DeleteOptions: crclient.DeleteOptions{DryRun: o.DryRun}},
	)
}

func (c controllerRuntime) list(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
	list := c.kind.newOf(c.kind.gvk.Kind + "List").(crclient.ObjectList)
	return list, c.List(ctx, list, c.selection(o))
}

func (c controllerRuntime) watch(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
	return c.Watch(ctx, c.kind.newOf(c.kind.gvk.Kind+"List").(crclient.ObjectList), c.selection(o))
}

func (c controllerRuntime) scale(
	ctx context.Context,
	name string,
	scale *autoscalingv1.Scale,
	_ metav1.UpdateOptions,
) (runtime.Object, error) {
	if scale == nil {
		scale = &autoscalingv1.Scale{}
		return scale, c.SubResource("scale").Get(ctx, c.named(name), scale)
	}
	return scale, c.SubResource("scale").Update(ctx, c.named(name), crclient.WithSubResourceBody(scale))
}
