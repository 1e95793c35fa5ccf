package orders

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/sdk/hostrules"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
)

// AnnotationProvisioned holds, on an instance, the highest provisionTrigger of its order that has been used up.
const AnnotationProvisioned = fulfillmentv1alpha1.GroupName + "/provision-trigger"

// Provisioning is what a host is provisioned from. Changing its template or parameters may wipe the host.
type Provisioning struct {
	TemplateID, Parameters string
	// SecretName names the user data on the hub, or is "".
	SecretName string
	Trigger    int64
}

// ProvisioningOf returns the zero value for nil.
func ProvisioningOf(instance *osacv1alpha1.BareMetalInstance) Provisioning {
	if instance == nil {
		return Provisioning{}
	}
	var named struct {
		UserDataSecret string `json:"userDataSecret"`
	}
	// What does not parse names no Secret, and has used up no trigger.
	_ = json.Unmarshal([]byte(instance.Spec.TemplateParameters), &named)
	trigger, _ := strconv.ParseInt(instance.Annotations[AnnotationProvisioned], 10, 64)
	return Provisioning{instance.Spec.TemplateID, instance.Spec.TemplateParameters, named.UserDataSecret, trigger}
}

// UserDataNames are the two that an order's Secret on the hub takes turns to have. A hub provisions
// again only for other parameters, so new user data needs a new name.
func UserDataNames(id string) [2]string { return [2]string{id + "-user-data", id + "-user-data-2"} }

// DigestOf is salted with the order's ID, so that it does not show which orders have the same user data.
func DigestOf(id string, data []byte) string {
	return fmt.Sprintf("%.16x", sha256.Sum256(append([]byte(id+" "), data...)))
}

// Snapshot is all that the decision on a placed order depends on.
type Snapshot struct {
	Order     *fulfillmentv1alpha1.Order
	Binding   fulfillmentv1alpha1.Binding
	Placement fulfillmentv1alpha1.Placement
	// UserData is the Secret that the order names, or nil.
	UserData *corev1.Secret
	// Instance is nil if the hub has none for the order.
	Instance *osacv1alpha1.BareMetalInstance
	// UserDataDigest is that of the user data which the host was provisioned with, or "" if that is not known.
	UserDataDigest string
}

// Decision is what an order's instance is to have. Its power always follows the order.
type Decision struct {
	Provisioning
	Tenant string
	// RestartTrigger is 0 where the instance is to keep its own. UsedRestartTrigger is for the order's binding.
	RestartTrigger, UsedRestartTrigger int64
	// UserData, unless it is nil, is to be in the Secret of the provisioning.
	UserData []byte
	// Invalid and Hold say why the provisioning is not what the order asks for. With Invalid and no instance, none is to be made.
	Invalid error
	Hold    *Hold
}

// Hold says why an edit is kept from a host.
type Hold struct{ Reason, Message string }

func (h *Hold) Error() string { return h.Message }

// Decide returns what should be written for an order. What the user must mend is in the decision.
func Decide(s Snapshot) (Decision, error) {
	spec, now := s.Order.Spec, ProvisioningOf(s.Instance)
	decided := Decision{Provisioning: now, Tenant: spec.Tenant}
	decided.RestartTrigger, decided.UsedRestartTrigger = s.restartTriggers()
	if s.Instance != nil {
		decided.Tenant = cmp.Or(s.Instance.Annotations[osacv1alpha1.AnnotationTenant], spec.Tenant)
	}
	request, invalid := Validate(spec, s.Placement.Backend, s.UserData)
	if invalid != nil {
		decided.Invalid, decided.Hold = invalid, HoldOf(s.Order)
		return decided, nil //nolint:nilerr // The decision has the cause.
	}
	wanted, err := s.wanted(request, now)
	if err != nil {
		return Decision{}, err
	}

	// Either the order or the hub may be from a backup, so a trigger is new only if neither has seen it.
	edit := Edit{
		OfTenant:       decided.Tenant != spec.Tenant,
		OfProvisioning: s.Instance != nil && (wanted.TemplateID != now.TemplateID || wanted.Parameters != now.Parameters),
		Trigger:        spec.ProvisionTrigger, Used: max(now.Trigger, s.Binding.ProvisionTrigger),
	}
	switch edit.Verdict() {
	case HeldForItsTenant:
		// A trigger that was raised for the other tenant must not provision the host once the first one is back.
		decided.Trigger = max(edit.Used, edit.Trigger)
		decided.Hold = &Hold{fulfillmentv1alpha1.ReasonTenantChanged, fmt.Sprintf(
			"an edit is held: the host has the data of the tenant %q. Put that tenant back, or delete the order, which wipes the host, and order again", decided.Tenant)}
	case HeldForTheTrigger:
		decided.Hold = s.holdForTrigger(edit.Used + 1)
	default:
		wanted.Trigger = max(edit.Used, edit.Trigger)
		decided.Provisioning, decided.UserData = wanted, request.UserData
	}
	return decided, nil
}

// restartTriggers returns the trigger to ask the hub for, and the highest that is used up.
// The order remembers the latter, since a hub from a backup has forgotten the restarts that came after it.
func (s Snapshot) restartTriggers() (asked, used int64) {
	asked, used = s.Order.Spec.RestartTrigger, s.Binding.RestartTrigger
	if s.Instance == nil {
		return asked, used
	}
	if isDone := s.Instance.Status.RestartTrigger == s.Instance.Spec.RestartTrigger; isDone {
		used = max(used, min(asked, hostrules.LastAsked(s.Instance)))
	}
	if asked <= used && hostrules.IsRestartUnsent(s.Instance, asked) {
		return 0, used
	}
	return asked, used
}

// Edit is how an order differs from its host.
type Edit struct {
	OfTenant, OfProvisioning bool
	// Trigger is the order's provisionTrigger, and Used the highest that has been used up.
	Trigger, Used int64
}

// Verdict is what becomes of an Edit.
type Verdict int

// The verdicts.
const (
	Harmless Verdict = iota
	HeldForTheTrigger
	HeldForItsTenant
	ProvisionsAgain
)

// Verdict lets no trigger give a host to another tenant, since provisioning does not wipe it on every backend.
func (e Edit) Verdict() Verdict {
	switch {
	case e.OfTenant:
		return HeldForItsTenant
	case !e.OfProvisioning:
		return Harmless
	case e.Trigger > e.Used:
		return ProvisionsAgain
	default:
		return HeldForTheTrigger
	}
}

// wanted returns what the order asks to be provisioned from, in the instance's own spelling if that is the same.
func (s Snapshot) wanted(request Request, now Provisioning) (wanted Provisioning, err error) {
	wanted.TemplateID = s.Placement.TemplateID
	if request.UserData != nil {
		wanted.SecretName = s.secretFor(request.UserData, now.SecretName)
	}
	if wanted.Parameters, err = request.text(wanted.SecretName); err != nil {
		return wanted, err
	}
	wanted.Parameters, err = baremetal.StableParameters(wanted.Parameters, now.Parameters)
	return wanted, err
}

// secretFor returns the name for some user data: the one in use, unless the host was provisioned with other data.
func (s Snapshot) secretFor(data []byte, inUse string) string {
	names := UserDataNames(s.Binding.ID)
	i := slices.Index(names[:], inUse)
	switch {
	case i < 0:
		return names[0]
	case s.UserDataDigest == DigestOf(s.Binding.ID, data) || s.hasUneditedUserDataWithNoDigest():
		return inUse
	default:
		return names[1-i]
	}
}

// hasGoneBack says whether the order has used up a provisionTrigger that its instance knows nothing of.
func (s Snapshot) hasGoneBack() bool {
	return s.Instance != nil && ProvisioningOf(s.Instance).Trigger < s.Binding.ProvisionTrigger
}

func (s Snapshot) holdForTrigger(next int64) *Hold {
	effect := "That wipes the host"
	if s.Placement.Backend != fulfillmentv1alpha1.BackendOpenStack && s.Instance.Spec.HostClass != string(fulfillmentv1alpha1.BackendOpenStack) {
		effect = "On Metal3 and BCM that wipes the host if the parameter imageURL changes, and else leaves it with its old key and user data"
	}
	cause := "the SSH key, parameters or user data differ from the host's"
	if s.hasGoneBack() {
		cause = "the instance is older than the host's last provisioning, as after a restore of the hub, so what the host runs is not known"
	}
	message := fmt.Sprintf("an edit is held: %s. To provision it again, set spec.provisionTrigger to %d. %s", cause, next, effect)
	return &Hold{fulfillmentv1alpha1.ReasonEditHeld, message}
}
