package fulfilment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/gentype"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	osacac "github.com/ironpool-dev/ironpool/applyconfiguration/osac/v1alpha1"
	osacclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/controller"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
)

// hubTimeout leaves a sync the time to report a hub that does not answer.
const hubTimeout = 20 * time.Second

// sync brings one placed order's instance in line with it, and copies the instance's state back.
func (h *hub) sync(ctx context.Context, hubName, orderName string) error {
	o, err := h.front.get(orderName)
	if o == nil || o.Status.Placement.Hub != hubName || !slices.Contains(o.Finalizers, finalizer) {
		return err
	}
	hubCtx, cancel := context.WithTimeout(ctx, hubTimeout)
	defer cancel()

	state, gone := baremetal.StateDeleting, false
	if o.DeletionTimestamp != nil {
		gone, err = h.remove(hubCtx, o)
	} else if wanted, invalid := h.front.validate(o); invalid != nil {
		return h.front.report(ctx, o, stateInvalid, invalid)
	} else {
		state, err = h.fulfil(hubCtx, o, wanted)
	}
	switch {
	case apierrors.IsConflict(err) || ctx.Err() != nil:
		return err
	case err != nil:
		err = fmt.Errorf("hub %q: %w", hubName, err)
		return errors.Join(err, h.front.report(ctx, o, stateBlocked, err))
	case gone:
		return h.front.patchFinalizer(ctx, o, controller.WithoutFinalizer)
	case o.DeletionTimestamp != nil:
		h.queue.AddAfter(orderName, 5*time.Second) // in case the informer is not watching
	default:
		h.queue.AddAfter(orderName, time.Minute) // no watch tells of a hub that has died, or of its Secrets
	}
	return h.front.report(ctx, o, state, nil)
}

func (h *hub) fulfil(ctx context.Context, o *order, wanted request) (baremetal.State, error) {
	if o.Status.Placement.Namespace != h.namespace {
		return "", fmt.Errorf("its record names namespace %q, but the order was placed in %q", h.namespace, o.Status.Placement.Namespace)
	}
	instance, err := h.find(ctx, o, h.instances.HasSynced())
	if err != nil || (instance != nil && instance.DeletionTimestamp != nil) {
		return baremetal.StateDeleting, err
	}
	// The instance must never name a Secret that is not there, so the Secret comes first and goes last.
	data, err := h.userData(ctx, o)
	if err == nil && wanted.userData != nil {
		err = data.write(ctx, wanted.userData)
	}
	if err == nil {
		instance, err = h.apply(ctx, o, wanted.parameters, instance)
	}
	if err != nil {
		return "", err
	}
	if wanted.userData == nil {
		return baremetal.StateOf(instance), data.delete(ctx)
	}
	return baremetal.StateOf(instance), data.giveTo(ctx, instance)
}

func (h *hub) apply(ctx context.Context, o *order, parameters string, live *osacv1alpha1.BareMetalInstance) (*osacv1alpha1.BareMetalInstance, error) {
	placed, instanceName := o.Status.Placement, defaultInstanceName(o)
	if live != nil {
		stable, err := baremetal.StableParameters(parameters, live.Spec.TemplateParameters)
		if err != nil || (stable == live.Spec.TemplateParameters && live.Spec.TemplateID == placed.TemplateID &&
			live.Spec.RunStrategy == o.Spec.RunStrategy && live.Spec.RestartTrigger == o.Spec.RestartTrigger &&
			live.Labels[osacv1alpha1.LabelOrderID] == o.id() && live.Annotations[osacv1alpha1.AnnotationTenant] == o.Spec.Tenant) {
			return live, err
		}
		instanceName = live.Name
	}
	spec := osacac.BareMetalInstanceSpec().WithHostType(placed.HostType).WithTemplateID(placed.TemplateID).
		WithRunStrategy(o.Spec.RunStrategy).WithTemplateParameters(parameters)
	if o.Spec.RestartTrigger != 0 || (live != nil && live.Spec.RestartTrigger != 0) { // an older hub lacks the field
		spec.WithRestartTrigger(o.Spec.RestartTrigger)
	}
	applied, err := baremetal.Apply(ctx, h.client(o), osacac.BareMetalInstance(instanceName, placed.Namespace).
		WithLabels(map[string]string{osacv1alpha1.LabelOrderID: o.id()}).
		WithAnnotations(map[string]string{osacv1alpha1.AnnotationTenant: o.Spec.Tenant}).
		WithSpec(spec), metav1.ApplyOptions{FieldManager: name, Force: true})
	if err != nil {
		return nil, err
	}
	return applied, controller.AwaitWrite(ctx, h.instances, applied)
}

// remove asks the hub itself, because a stale cache would leak the host.
func (h *hub) remove(ctx context.Context, o *order) (gone bool, err error) {
	instance, err := h.find(ctx, o, false)
	switch {
	case err != nil || (instance != nil && instance.DeletionTimestamp != nil):
		return false, err
	case instance != nil:
		return false, h.client(o).Delete(ctx, instance.Name, *metav1.NewPreconditionDeleteOptions(string(instance.UID)))
	}
	data, err := h.userData(ctx, o)
	if err == nil {
		err = data.delete(ctx)
	}
	return err == nil, err
}

// find returns the order's instance, or nil. It goes by the label, since older ones have random names.
func (h *hub) find(ctx context.Context, o *order, fromCache bool) (*osacv1alpha1.BareMetalInstance, error) {
	var found []*osacv1alpha1.BareMetalInstance
	var err error
	if fromCache {
		found, err = baremetal.ByOrderID(h.instances.GetTypedIndexer(), o.id())
	}
	if err == nil && len(found) == 0 {
		found, err = h.list(ctx, o)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("find the instance: %w", err)
	case len(found) > 1:
		names := []string{found[0].Name, found[1].Name}
		slices.Sort(names)
		return nil, fmt.Errorf("%d instances have this order's label, among them %q", len(found), names)
	case len(found) == 1:
		return found[0], nil
	}
	// Someone may have taken the label off.
	instance, err := h.client(o).Get(ctx, defaultInstanceName(o), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return instance, err
}

func (h *hub) list(ctx context.Context, o *order) ([]*osacv1alpha1.BareMetalInstance, error) {
	list, err := h.client(o).List(ctx, metav1.ListOptions{LabelSelector: osacv1alpha1.LabelOrderID + "=" + o.id()})
	if err != nil {
		return nil, err
	}
	return gentype.ToPointerSlice(list.Items), nil
}

func (h *hub) client(o *order) osacclient.BareMetalInstanceInterface {
	return h.cs.OsacV1alpha1().BareMetalInstances(o.Status.Placement.Namespace)
}

func defaultInstanceName(o *order) string { return "bmi-" + o.id() }
