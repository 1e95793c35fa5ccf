package baremetal

import (
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/sdk/hostrules"
)

// State is an instance's phase and power in one word.
type State = hostrules.State

// The states. The hub's operator retries after StateFailed, so it is not final.
const (
	StateProvisioning = hostrules.StateProvisioning
	StateStarting     = hostrules.StateStarting
	StateRunning      = hostrules.StateRunning
	StateStopping     = hostrules.StateStopping
	StateStopped      = hostrules.StateStopped
	StateFailed       = hostrules.StateFailed
	StateDeleting     = hostrules.StateDeleting
)

// StateOf returns the state that the hub last reported, which may be from before a change of the spec.
// CaughtUp tells.
func StateOf(instance *osacv1alpha1.BareMetalInstance) State { return hostrules.StateOf(instance) }

// CaughtUp says whether the hub has done all that the spec asks: the host is provisioned with this
// template and these parameters, has been restarted, and is on or off as runStrategy says. It makes no call.
//
// The status does not say which parameters it is about. So for a moment after those change, this is
// right only if they were changed through one of ironpool's clients.
func CaughtUp(instance *osacv1alpha1.BareMetalInstance) bool { return hostrules.CaughtUp(instance) }

// CheckRestart says whether a new restartTrigger would reboot the host. If not, the error wraps ErrNoReboot. That is
// so until the host is known to be on, since on Metal3 a restart keeps a host that is off from ever coming on.
// An instance that has a host and no status at all passes. Call it yourself before you change the trigger with another client.
func CheckRestart(instance *osacv1alpha1.BareMetalInstance) error {
	return hostrules.CheckRestart(instance)
}

// StableParameters returns what to store in spec.templateParameters for the JSON object desired, given
// what is stored now. Any change of those bytes provisions the host again, so if the two are equal as
// JSON it returns stored. Otherwise it returns desired compact and with sorted keys, or "" if it is empty.
func StableParameters(desired, stored string) (string, error) {
	return hostrules.StableParameters(desired, stored)
}
