// Package status says how far a cluster's pools, instances and orders are from what they ask for, and why, and waits for them.
package status

import (
	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
)

// Selection chooses objects. The zero value is all of them.
type Selection struct {
	// Pools, Instances, HostPools and Orders are names. If any has one, only the named objects are chosen, and each must exist.
	Pools, Instances, HostPools, Orders []string
	// Objects, if set, are the chosen ones, in any namespaces. The other fields are then not used.
	Objects       []Object
	LabelSelector string
	// Namespace is that of all but the pools. Empty is all.
	Namespace string
	// WithoutNodes counts a pool as done once it is Ready, whatever its nodes are.
	WithoutNodes bool
}

// Object names a pool, a NodePool, an instance, a host pool or an order.
type Object struct{ Kind, Namespace, Name string }

// Overview is one look at a cluster.
type Overview struct {
	Pools     []Pool     `json:"pools"`
	Instances []Instance `json:"instances"`
	HostPools []HostPool `json:"hostPools,omitempty"`
	Orders    []Order    `json:"orders,omitempty"`
	// Notes say what could not be looked at, and which controller is not running.
	Notes []string `json:"notes,omitempty"`

	// unread names the rights that are lacking to look at all of the selection. A wait cannot end well without them.
	unread error
}

// Verdict says whether an object is ready, current and at its replicas.
type Verdict struct {
	Done bool `json:"done"`
	// Cause is what it waits for, or what blocks it.
	Cause string `json:"cause,omitempty"`
	// Failed says that waiting will not help.
	Failed bool `json:"failed,omitempty"`
}

// Pool is an OpenshiftNodePool or a plain NodePool, and its nodes.
type Pool struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Nodes are those that are up. Replicas is nil for a dynamic pool.
	Nodes         int    `json:"nodes"`
	Replicas      *int64 `json:"replicas,omitempty"`
	Outdated      int    `json:"outdated"`
	StreamAsked   string `json:"streamAsked,omitempty"`
	StreamRunning string `json:"streamRunning,omitempty"`
	Release       string `json:"release,omitempty"`
	Verdict
}

// Instance is a BareMetalInstance and its host.
type Instance struct {
	Namespace string          `json:"namespace"`
	Name      string          `json:"name"`
	State     baremetal.State `json:"state"`
	Host      string          `json:"host,omitempty"`
	Verdict
}

// HostPool is a BareMetalPool and its hosts.
type HostPool struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Hosts are those that work, of Replicas.
	Hosts    int `json:"hosts"`
	Replicas int `json:"replicas"`
	Verdict
}

// Order is an order for a host.
type Order struct {
	Namespace string                         `json:"namespace"`
	Name      string                         `json:"name"`
	State     fulfillmentv1alpha1.OrderState `json:"state,omitempty"`
	Hub       string                         `json:"hub,omitempty"`
	Verdict
}
