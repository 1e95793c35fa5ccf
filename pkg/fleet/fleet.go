// Package fleet says how far a cluster's pools and instances are from what they ask for, and why, and waits for them.
package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

// Selection chooses objects. The zero value is all of them.
type Selection struct {
	// Pools and Instances are names. If either has one, only the named objects are chosen, and each must exist.
	Pools, Instances []string
	LabelSelector    string
	// Namespace is that of the instances. Empty is all.
	Namespace string
}

// Overview is one look at a cluster.
type Overview struct {
	Pools     []Pool     `json:"pools"`
	Instances []Instance `json:"instances"`
}

// Verdict says whether an object is ready, current and at its replicas.
type Verdict struct {
	Done bool `json:"done"`
	// Cause is what it waits for, or what blocks it.
	Cause string `json:"cause,omitempty"`
	// Failed says that waiting will not help.
	Failed bool `json:"failed,omitempty"`
}

// Pool is an OpenshiftNodePool and its nodes.
type Pool struct {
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

// Client reads one cluster. One that lacks a kind has no objects of it.
type Client struct {
	cs        versioned.Interface
	karpenter karpenter.Interface
	core      corev1client.CoreV1Interface
}

// NewForConfig returns a Client.
func NewForConfig(config *rest.Config) (*Client, error) {
	cs, ourErr := ironpool.NewForConfig(config)
	karpenterClient, karpenterErr := karpenter.NewForConfig(config)
	core, coreErr := corev1client.NewForConfig(config)
	if err := cmp.Or(ourErr, karpenterErr, coreErr); err != nil {
		return nil, err
	}
	return &Client{cs, karpenterClient, core}, nil
}

// Look returns the chosen objects as they are now.
func (c *Client) Look(ctx context.Context, selection Selection) (Overview, error) {
	overview := Overview{Pools: []Pool{}, Instances: []Instance{}}
	options, named := metav1.ListOptions{LabelSelector: selection.LabelSelector}, len(selection.Pools)+len(selection.Instances) > 0
	if !named || len(selection.Pools) > 0 {
		list, err := c.cs.KarpenterV1beta1().OpenshiftNodePools().List(ctx, options)
		if err == nil {
			overview.Pools, err = c.pools(ctx, keep(list.Items, selection.Pools))
		}
		if err != nil && !apierrors.IsNotFound(err) {
			return Overview{}, fmt.Errorf("read the pools: %w", err)
		}
	}
	if !named || len(selection.Instances) > 0 {
		list, err := c.cs.OsacV1alpha1().BareMetalInstances(selection.Namespace).List(ctx, options)
		if err != nil && !apierrors.IsNotFound(err) {
			return Overview{}, fmt.Errorf("read the instances: %w", err)
		} else if err == nil {
			for _, instance := range keep(list.Items, selection.Instances) {
				overview.Instances = append(overview.Instances, describeInstance(instance))
			}
		}
	}
	return overview, overview.hasAll(selection)
}

// keep returns the items with one of the names, or with no names all.
func keep[T any, P interface {
	*T
	metav1.Object
}](items []T, names []string) (kept []P) {
	for i := range items {
		if item := P(&items[i]); len(names) == 0 || slices.Contains(names, item.GetName()) {
			kept = append(kept, item)
		}
	}
	return kept
}

func (o Overview) hasAll(selection Selection) error {
	for _, name := range selection.Pools {
		if !slices.ContainsFunc(o.Pools, func(pool Pool) bool { return pool.Name == name }) {
			return fmt.Errorf("there is no OpenshiftNodePool %q", name)
		}
	}
	for _, name := range selection.Instances {
		if !slices.ContainsFunc(o.Instances, func(instance Instance) bool { return instance.Name == name }) {
			return fmt.Errorf("there is no BareMetalInstance %q", name)
		}
	}
	return nil
}

func describeInstance(instance *osacv1alpha1.BareMetalInstance) Instance {
	described := Instance{
		Namespace: instance.Namespace, Name: instance.Name, State: baremetal.StateOf(instance),
		Host: cmp.Or(instance.Spec.ExternalHostName, instance.Spec.ExternalHostID),
	}
	switch failure := baremetal.Failure(instance); {
	case baremetal.IsReady(instance):
		described.Done = true
	case described.State == baremetal.StateDeleting:
		described.Cause, described.Failed = "it is being deleted", true
	case failure != nil:
		described.Cause = failure.Error() // the hub tries again
	case described.State == baremetal.StateRunning || described.State == baremetal.StateStopped:
		described.Cause = "the hub has not acted on the last change yet"
	default:
		described.Cause = "the hub reports it " + string(described.State)
	}
	return described
}
