// Package baremetal reads the state of BareMetalInstances, waits for it, and switches their power.
//
// To write an instance, use the Update or the Apply of any client of ironpool's. They keep the host that the hub's
// operator has allocated, and restart it or provision it again only for a change that asks for that.
package baremetal

import "github.com/ironpool-dev/ironpool/internal/sdk/hostrules"

var (
	// ErrOperatorField is wrapped when a write asks to change a stored externalHostID, externalHostName or hostClass.
	ErrOperatorField = hostrules.ErrOperatorField
	// ErrNoHostType is wrapped when a write gives a hostType to a hub whose schema has none.
	ErrNoHostType = hostrules.ErrNoHostType
	// ErrNoReboot is wrapped when the hub would acknowledge a restart without rebooting the host.
	ErrNoReboot = hostrules.ErrNoReboot
)
