package fulfilment

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	osacac "github.com/ironpool-dev/ironpool/applyconfiguration/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/fleet/controller"
	"github.com/ironpool-dev/ironpool/internal/fleet/orders"
	"github.com/ironpool-dev/ironpool/internal/sdk/hostrules"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
)

// fulfil gathers what is known of a placed order, decides, writes, and returns what the order is to say.
func (h *hub) fulfil(ctx context.Context, o *order, found *metav1.PartialObjectMetadata) (orders.Outcome, error) {
	snapshot, err := h.gather(ctx, o, found)
	if err != nil {
		return orders.Outcome{}, err
	}
	decided, err := orders.Decide(snapshot)
	if err != nil {
		return orders.Outcome{}, err
	}
	o.bound.RestartTrigger = decided.UsedRestartTrigger
	invalid := orders.Outcome{State: fulfillmentv1alpha1.StateInvalid, Cause: decided.Invalid, Hold: decided.Hold}
	instance, isValid := snapshot.Instance, decided.Invalid == nil
	if instance == nil && !isValid {
		return invalid, nil
	}
	// A write must wait until the hub has recorded the last one. No worker waits for that: the instance's watch wakes the order.
	if instance == nil || hostrules.Unrecorded(instance) == "" {
		if instance, err = h.write(ctx, o, decided, instance); err != nil {
			return orders.Outcome{}, err
		}
	}
	if !isValid {
		return invalid, nil
	}
	outcome := orders.Outcome{State: orders.StateOf(instance, o.Spec.RunStrategy, decided), Cause: baremetal.Failure(instance), Hold: decided.Hold}
	if outcome.State == fulfillmentv1alpha1.StateRunning && hostrules.IsRestartUnsent(instance, decided.RestartTrigger) {
		outcome.Cause = fmt.Errorf("it is not restarted: %w", baremetal.CheckRestart(instance))
	}
	return outcome, nil
}

// gather takes the digest of the user data from the hub's Secret. The order keeps it, so it is still known if that Secret is lost.
func (h *hub) gather(ctx context.Context, o *order, found *metav1.PartialObjectMetadata) (snapshot orders.Snapshot, err error) {
	snapshot = orders.Snapshot{Order: o.Order, Binding: o.bound.Binding, Placement: o.bound.Placement}
	if snapshot.UserData, err = h.front.userDataOf(o); err != nil {
		return snapshot, err
	}
	if found != nil {
		if snapshot.Instance, err = h.client.Get(ctx, found.Name, metav1.GetOptions{}); err != nil {
			return snapshot, err
		}
	}
	names := orders.UserDataNames(o.id())
	if inUse := orders.ProvisioningOf(snapshot.Instance).SecretName; slices.Contains(names[:], inUse) {
		current, err := h.userData(ctx, o, inUse)
		if err != nil {
			return snapshot, err
		}
		if current.ours() {
			o.userDataDigest = orders.DigestOf(o.id(), current.live.Data[current.key()])
		}
	}
	snapshot.UserDataDigest = o.userDataDigest
	return snapshot, nil
}

// write carries a decision out, in an order that is safe to stop anywhere. The instance must never name a Secret
// that is not there, so the Secret comes first and goes last. live may be nil.
func (h *hub) write(ctx context.Context, o *order, decided orders.Decision, live *osacv1alpha1.BareMetalInstance) (_ *osacv1alpha1.BareMetalInstance, err error) {
	var data *userData
	if decided.UserData != nil {
		if data, err = h.userData(ctx, o, decided.SecretName); err != nil {
			return nil, err
		}
		if err := data.write(ctx, decided.UserData); err != nil {
			return nil, err
		}
	}
	if live == nil || !isAsDecided(live, o, decided) {
		if live, err = h.client.Apply(ctx, instanceFor(o, decided, live), metav1.ApplyOptions{FieldManager: name, Force: true}); err != nil {
			return nil, err
		}
	}
	if data != nil {
		if err := data.giveTo(ctx, live); err != nil {
			return nil, err
		}
		o.userDataDigest = orders.DigestOf(o.id(), decided.UserData)
	}
	o.bound.ProvisionTrigger = max(o.bound.ProvisionTrigger, decided.Trigger)
	return live, h.pruneUserData(ctx, o, decided.SecretName)
}

// annotationsFor returns those of an order's instance.
func annotationsFor(o *order, decided orders.Decision) labels.Set {
	annotations := labels.Set{osacv1alpha1.AnnotationTenant: decided.Tenant, annotationOrder: o.digest(), controller.AnnotationRestoreStatus: "true"}
	if decided.Trigger != 0 {
		annotations[orders.AnnotationProvisioned] = strconv.FormatInt(decided.Trigger, 10)
	}
	return annotations
}

func isAsDecided(live *osacv1alpha1.BareMetalInstance, o *order, decided orders.Decision) bool {
	keepsTrigger := hostrules.DecideTrigger(live, decided.RestartTrigger, o.Spec.RunStrategy) == hostrules.Trigger{Value: live.Spec.RestartTrigger}
	isMarked := maps.Equal(live.Annotations, labels.Merge(live.Annotations, annotationsFor(o, decided))) && live.Labels[osacv1alpha1.LabelOrderID] == o.id()
	return decided.Provisioning == orders.ProvisioningOf(live) && live.Spec.RunStrategy == o.Spec.RunStrategy && keepsTrigger && isMarked
}

// instanceFor returns the apply of an order's instance. The client decides whether its restart can be sent yet.
func instanceFor(o *order, decided orders.Decision, live *osacv1alpha1.BareMetalInstance) *osacac.BareMetalInstanceApplyConfiguration {
	placed := o.bound.Placement
	config := osacac.BareMetalInstance(defaultInstanceName(o), placed.Namespace)
	if live != nil {
		// What to keep and what to change was decided on this version.
		config.WithName(live.Name).WithUID(live.UID).WithResourceVersion(live.ResourceVersion)
		placed.HostType = live.Spec.HostType // A hub that has moved to selectors has dropped it.
	}
	spec := osacac.BareMetalInstanceSpec().WithTemplateID(decided.TemplateID).WithTemplateParameters(decided.Parameters).WithRunStrategy(o.Spec.RunStrategy)
	if placed.HostType != "" {
		spec.WithHostType(placed.HostType)
	}
	if placed.Selector != nil {
		spec.WithSelector(osacac.Selector().WithHostSelector(placed.Selector.HostSelector))
	}
	if decided.RestartTrigger != 0 { // An older hub lacks the field.
		spec.WithRestartTrigger(decided.RestartTrigger)
	}
	return config.WithSpec(spec).WithLabels(map[string]string{osacv1alpha1.LabelOrderID: o.id()}).WithAnnotations(annotationsFor(o, decided))
}
