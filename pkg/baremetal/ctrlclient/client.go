// Package ctrlclient lets the functions of package baremetal work on a controller-runtime client.
// It is a package of its own so that baremetal does not link controller-runtime.
package ctrlclient

import (
	"context"
	"encoding/json"
	"errors"
	"path"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	osacac "github.com/ironpool-dev/ironpool/applyconfiguration/osac/v1alpha1"
	osacclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/sdk/hostrules"
)

// Instances returns a typed client for one namespace's BareMetalInstances that makes all its calls through c,
// whose scheme must have the kind. A manager's client will do. A write on a stale read is refused, and the next Get
// of that instance then asks the server, by a dry run of an empty patch. So do the power calls, which must see a change just made.
//
// Watch, and so the waits of package baremetal, need a client.WithWatch. In a reconciler, use baremetal.IsReady.
func Instances(c client.Client, namespace string) osacclient.BareMetalInstanceInterface {
	return instances{c, namespace, new(sync.Map)}
}

type (
	instance = osacv1alpha1.BareMetalInstance

	instances struct {
		client    client.Client
		namespace string
		// stale has the names whose last write met a conflict. The cache lags behind them, or does not hold them at all.
		stale *sync.Map
	}
)

func (i instances) named(name string) *instance {
	return &instance{ObjectMeta: metav1.ObjectMeta{Namespace: i.namespace, Name: name}}
}

// copied is for the calls that write into their argument, which a typed client must not.
func (i instances) copied(object *instance) *instance {
	object = object.DeepCopy()
	if object.Namespace == "" {
		object.Namespace = i.namespace
	}
	return object
}

func (i instances) Get(ctx context.Context, name string, options metav1.GetOptions) (*instance, error) {
	if _, isStale := i.stale.LoadAndDelete(name); isStale || hostrules.IsUncached(ctx) {
		// No option makes a Get pass the cache by. A patch always does, and needs no right that the writer lacks.
		live := i.named(name)
		err := i.client.Patch(ctx, live, client.RawPatch(types.MergePatchType, []byte("{}")), client.DryRunAll)
		if err != nil || live.ResourceVersion != "" { // controller-runtime's fake answers a dry run with nothing.
			return live, err
		}
	}
	found := &instance{}
	return found, i.client.Get(ctx, client.ObjectKey{Namespace: i.namespace, Name: name}, found, &client.GetOptions{Raw: &options})
}

// noted returns the error of a write, and remembers a conflict.
func (i instances) noted(name string, err error) error {
	if apierrors.IsConflict(err) {
		i.stale.Store(name, true)
	}
	return err
}

func (i instances) List(ctx context.Context, options metav1.ListOptions) (*osacv1alpha1.BareMetalInstanceList, error) {
	selected, err := i.listOptions(options)
	if err != nil {
		return nil, err
	}
	list := &osacv1alpha1.BareMetalInstanceList{}
	return list, i.client.List(ctx, list, selected)
}

func (i instances) Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	watcher, canWatch := i.client.(client.WithWatch)
	if !canWatch {
		return nil, errors.New("this client cannot watch: make one with client.NewWithWatch")
	}
	selected, err := i.listOptions(options)
	if err != nil {
		return nil, err
	}
	return watcher.Watch(ctx, &osacv1alpha1.BareMetalInstanceList{}, selected)
}

// listOptions parses the selectors, since a cache does not look at the raw options.
func (i instances) listOptions(options metav1.ListOptions) (selected *client.ListOptions, err error) {
	selected = &client.ListOptions{Namespace: i.namespace, Limit: options.Limit, Continue: options.Continue, Raw: &options}
	if selected.LabelSelector, err = labels.Parse(options.LabelSelector); err == nil && options.FieldSelector != "" {
		selected.FieldSelector, err = fields.ParseSelector(options.FieldSelector)
	}
	return selected, err
}

func (i instances) Create(ctx context.Context, object *instance, options metav1.CreateOptions) (*instance, error) {
	object = i.copied(object)
	return object, i.client.Create(ctx, object, &client.CreateOptions{
		DryRun: options.DryRun, FieldManager: options.FieldManager, FieldValidation: options.FieldValidation,
	})
}

func (i instances) Update(ctx context.Context, object *instance, options metav1.UpdateOptions) (*instance, error) {
	object = i.copied(object)
	return object, i.noted(object.Name, i.client.Update(ctx, object, new(updateOptions(options))))
}

func (i instances) UpdateStatus(ctx context.Context, object *instance, options metav1.UpdateOptions) (*instance, error) {
	object = i.copied(object)
	err := i.client.Status().Update(ctx, object, &client.SubResourceUpdateOptions{UpdateOptions: updateOptions(options)})
	return object, i.noted(object.Name, err)
}

func updateOptions(options metav1.UpdateOptions) client.UpdateOptions {
	return client.UpdateOptions{DryRun: options.DryRun, FieldManager: options.FieldManager, FieldValidation: options.FieldValidation}
}

func (i instances) Patch(
	ctx context.Context,
	name string,
	patchType types.PatchType,
	data []byte,
	options metav1.PatchOptions,
	subresources ...string,
) (*instance, error) {
	object, patch := i.named(name), client.RawPatch(patchType, data)
	converted := client.PatchOptions{
		DryRun: options.DryRun, Force: options.Force, FieldManager: options.FieldManager, FieldValidation: options.FieldValidation,
	}
	if len(subresources) == 0 {
		return object, i.noted(name, i.client.Patch(ctx, object, patch, &converted))
	}
	subresource := i.client.SubResource(path.Join(subresources...))
	return object, i.noted(name, subresource.Patch(ctx, object, patch, &client.SubResourcePatchOptions{PatchOptions: converted}))
}

func (i instances) Apply(
	ctx context.Context,
	config *osacac.BareMetalInstanceApplyConfiguration,
	options metav1.ApplyOptions,
) (*instance, error) {
	return i.apply(ctx, config, options)
}

func (i instances) ApplyStatus(
	ctx context.Context,
	config *osacac.BareMetalInstanceApplyConfiguration,
	options metav1.ApplyOptions,
) (*instance, error) {
	return i.apply(ctx, config, options, "status")
}

func (i instances) apply(
	ctx context.Context,
	config *osacac.BareMetalInstanceApplyConfiguration,
	options metav1.ApplyOptions,
	subresources ...string,
) (*instance, error) {
	if config == nil || ptr.Deref(config.GetName(), "") == "" {
		return nil, errors.New("apply BareMetalInstance: it has no name")
	}
	body, err := json.Marshal(config)
	if err != nil {
		return nil, err
	}
	return i.Patch(ctx, *config.GetName(), types.ApplyPatchType, body, options.ToPatchOptions(), subresources...)
}

func (i instances) Delete(ctx context.Context, name string, options metav1.DeleteOptions) error {
	return i.client.Delete(ctx, i.named(name), new(deleteOptions(options)))
}

func (i instances) DeleteCollection(ctx context.Context, options metav1.DeleteOptions, listOptions metav1.ListOptions) error {
	selected, err := i.listOptions(listOptions)
	if err != nil {
		return err
	}
	return i.client.DeleteAllOf(ctx, &instance{}, &client.DeleteAllOfOptions{ListOptions: *selected, DeleteOptions: deleteOptions(options)})
}

func deleteOptions(options metav1.DeleteOptions) client.DeleteOptions {
	return client.DeleteOptions{
		GracePeriodSeconds: options.GracePeriodSeconds, Preconditions: options.Preconditions,
		PropagationPolicy: options.PropagationPolicy, DryRun: options.DryRun, Raw: &options,
	}
}
