package fulfilment

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	osacac "github.com/ironpool-dev/ironpool/applyconfiguration/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/fleet/orders"
	"github.com/ironpool-dev/ironpool/internal/sdk/hostrules"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
)

// annotationProvisioned holds, on an instance, the highest provisionTrigger of its order that has been used up.
const annotationProvisioned = group + "/provision-trigger"

// provisioning is what a host is provisioned from. Changing any of it wipes the host.
type provisioning struct {
	templateID, parameters string
	// secretName names the user data on the hub, or is "".
	secretName string
	trigger    int64
}

// fulfil creates or updates the order's instance, and says how that stands.
func (h *hub) fulfil(ctx context.Context, o *order, found *metav1.PartialObjectMetadata) (outcome, error) {
	var live *osacv1alpha1.BareMetalInstance
	if found != nil {
		var err error
		if live, err = h.client.Get(ctx, found.Name, metav1.GetOptions{}); err != nil {
			return outcome{}, err
		}
	}
	wanted, invalid := h.front.validate(o, o.bound.Placement.Backend)
	if invalid != nil {
		var err error
		if live != nil {
			_, err = h.apply(ctx, o, provisioningOf(live), live) // for its power
		}
		return outcome{fulfillmentv1alpha1.StateInvalid, invalid}, err
	}

	next, held, err := h.decide(ctx, o, wanted, live)
	if err != nil {
		return outcome{}, err
	}
	// The instance must never name a Secret that is not there, so the Secret comes first and goes last.
	var data *userData
	if held == nil && next.secretName != "" {
		if data, err = h.userData(ctx, o, next.secretName); err == nil {
			err = data.write(ctx, wanted.userData)
		}
	}
	var instance *osacv1alpha1.BareMetalInstance
	if err == nil {
		instance, err = h.apply(ctx, o, next, live)
	}
	if err == nil && data != nil {
		err = data.giveTo(ctx, instance)
	}
	if err == nil {
		err = h.pruneUserData(ctx, o, next.secretName)
	}
	if err != nil {
		return outcome{}, err
	}
	o.bound.ProvisionTrigger = max(o.bound.ProvisionTrigger, next.trigger)
	if data != nil {
		o.userDataDigest = digestOf(o, wanted.userData)
	}
	return outcome{fulfillmentv1alpha1.OrderState(stateOf(instance)), errors.Join(baremetal.Failure(instance), held)}, nil
}

func provisioningOf(live *osacv1alpha1.BareMetalInstance) provisioning {
	var named struct {
		UserDataSecret string `json:"userDataSecret"`
	}
	// What does not parse names no Secret, and has used up no trigger.
	_ = json.Unmarshal([]byte(live.Spec.TemplateParameters), &named)
	trigger, _ := strconv.ParseInt(live.Annotations[annotationProvisioned], 10, 64)
	return provisioning{live.Spec.TemplateID, live.Spec.TemplateParameters, named.UserDataSecret, trigger}
}

// decide returns what the instance is to be provisioned from. An edit of the order counts only once its
// provisionTrigger is raised. Until then next is what the instance has now, and held is the message for the order.
func (h *hub) decide(
	ctx context.Context,
	o *order,
	wanted request,
	live *osacv1alpha1.BareMetalInstance,
) (next provisioning, held, err error) {
	var now provisioning
	if live != nil {
		now = provisioningOf(live)
	}
	// Either the order or the hub may be from a backup, so a trigger is new only if neither has seen it.
	used := max(now.trigger, o.bound.ProvisionTrigger)
	next = provisioning{templateID: o.bound.Placement.TemplateID, trigger: max(used, o.Spec.ProvisionTrigger)}
	if wanted.userData != nil {
		if next.secretName, err = h.secretFor(ctx, o, wanted.userData, now.secretName); err != nil {
			return next, nil, err
		}
	}
	if next.parameters, err = wanted.text(next.secretName); err == nil {
		next.parameters, err = baremetal.StableParameters(next.parameters, now.parameters)
	}
	isSame := next.templateID == now.templateID && next.parameters == now.parameters
	if err != nil || live == nil || next.trigger > used || isSame {
		return next, nil, err
	}
	effect := "That wipes the host"
	if o.bound.Placement.Backend != fulfillmentv1alpha1.BackendOpenStack && live.Spec.HostClass != string(fulfillmentv1alpha1.BackendOpenStack) {
		effect = "On Metal3 and BCM that wipes the host if the parameter imageURL changes, and else leaves it with its old key and user data"
	}
	cause := "the SSH key, parameters or user data differ from the host's"
	if hasGoneBack(o, live) {
		cause = "the instance is older than the host's last provisioning, as after a restore of the hub, so what the host runs is not known"
	}
	advice := fmt.Sprintf("To provision it again, set spec.provisionTrigger to %d. %s", used+1, effect)
	return now, fmt.Errorf("%w: %s. %s", orders.ErrHeld, cause, advice), nil
}

// hasGoneBack says whether the order has used up a trigger that its instance knows nothing of.
func hasGoneBack(o *order, live *osacv1alpha1.BareMetalInstance) bool {
	return provisioningOf(live).trigger < o.bound.ProvisionTrigger
}

// restartToSend returns the order's restartTrigger once the hub has reported a host on which that is safe.
// live may be nil. A restart of a host that is off would keep it off for good.
func restartToSend(o *order, live *osacv1alpha1.BareMetalInstance) int64 {
	if live == nil {
		return 0
	}
	isOn := baremetal.CheckRestart(live) == nil && live.Status.Phase != ""
	staysOff := o.Spec.RunStrategy == osacv1alpha1.RunStrategyHalted && baremetal.StateOf(live) == baremetal.StateStopped
	if (isOn || staysOff) && !hasGoneBack(o, live) {
		return cmp.Or(o.Spec.RestartTrigger, live.Spec.RestartTrigger) // To unset it restarts nothing.
	}
	return live.Spec.RestartTrigger
}

func (h *hub) apply(
	ctx context.Context,
	o *order,
	from provisioning,
	live *osacv1alpha1.BareMetalInstance,
) (*osacv1alpha1.BareMetalInstance, error) {
	placed, tenant, restart := o.bound.Placement, o.Spec.Tenant, restartToSend(o, live)
	config := osacac.BareMetalInstance(defaultInstanceName(o), placed.Namespace)
	if live != nil {
		if strings.TrimSpace(tenant) == "" {
			tenant = live.Annotations[osacv1alpha1.AnnotationTenant]
		}
		if from == provisioningOf(live) && live.Spec.RunStrategy == o.Spec.RunStrategy && live.Spec.RestartTrigger == restart &&
			live.Labels[osacv1alpha1.LabelOrderID] == o.id() && live.Annotations[osacv1alpha1.AnnotationTenant] == tenant {
			return live, nil
		}
		// What to keep and what to change was decided on this version.
		config.WithName(live.Name).WithUID(live.UID).WithResourceVersion(live.ResourceVersion)
		placed.HostType = live.Spec.HostType // a hub that has moved to selectors has dropped it
	}

	spec := osacac.BareMetalInstanceSpec().
		WithTemplateID(from.templateID).
		WithTemplateParameters(from.parameters).
		WithRunStrategy(o.Spec.RunStrategy)
	if placed.HostType != "" {
		spec.WithHostType(placed.HostType)
	}
	if placed.Selector != nil {
		spec.WithSelector(osacac.Selector().WithHostSelector(placed.Selector.HostSelector))
	}
	if restart != 0 || (live != nil && live.Spec.RestartTrigger != 0) { // an older hub lacks the field
		spec.WithRestartTrigger(restart)
	}
	config.WithSpec(spec).
		WithLabels(map[string]string{osacv1alpha1.LabelOrderID: o.id()}).
		WithAnnotations(map[string]string{osacv1alpha1.AnnotationTenant: tenant})
	if live == nil || live.Annotations[annotationOrder] != "" {
		config.WithAnnotations(map[string]string{annotationOrder: o.digest()})
	}
	if from.trigger != 0 {
		config.WithAnnotations(map[string]string{annotationProvisioned: strconv.FormatInt(from.trigger, 10)})
	}
	return h.client.Apply(ctx, config, metav1.ApplyOptions{FieldManager: name, Force: true})
}

// stateOf is the instance's state, or the one that it is about to have once the hub sees its spec.
func stateOf(instance *osacv1alpha1.BareMetalInstance) baremetal.State {
	switch state := baremetal.StateOf(instance); {
	case state != baremetal.StateDeleting && hostrules.Superseded(instance):
		return baremetal.StateProvisioning
	case baremetal.CaughtUp(instance) || (state != baremetal.StateRunning && state != baremetal.StateStopped):
		return state
	case instance.Spec.RunStrategy == osacv1alpha1.RunStrategyHalted:
		return baremetal.StateStopping
	}
	return baremetal.StateStarting
}
