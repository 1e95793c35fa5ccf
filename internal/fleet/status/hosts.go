package status

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/gentype"

	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/fleet/orders"
	"github.com/ironpool-dev/ironpool/internal/sdk/hostrules"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
)

func (c *Client) addInstances(ctx context.Context, overview *Overview, selection Selection) ([]string, error) {
	list, err := c.cs.OsacV1alpha1().BareMetalInstances(selection.Namespace).List(ctx, metav1.ListOptions{LabelSelector: selection.LabelSelector})
	if err != nil {
		return nil, err
	}
	instances, found := keep(list.Items, selection.Instances)
	for _, instance := range instances {
		overview.Instances = append(overview.Instances, Instance{
			Namespace: instance.Namespace, Name: instance.Name, State: baremetal.StateOf(instance),
			Host: cmp.Or(instance.Spec.ExternalHostName, instance.Spec.ExternalHostID), Verdict: judgeInstance(instance),
		})
	}
	return found, nil
}

const (
	beingDeleted = "it is being deleted"
	noHubStatus  = "it has no status (is the hub's operator running?)"
)

func judgeInstance(instance *osacv1alpha1.BareMetalInstance) Verdict {
	switch state, failure := baremetal.StateOf(instance), baremetal.Failure(instance); {
	case baremetal.IsReady(instance):
		return Verdict{Done: true}
	case state == baremetal.StateDeleting && failure != nil:
		return Verdict{Cause: beingDeleted + ", and " + failure.Error(), Failed: true}
	case state == baremetal.StateDeleting:
		return Verdict{Cause: beingDeleted, Failed: true}
	case failure != nil:
		return Verdict{Cause: failure.Error()} // The hub tries again.
	case hostrules.Superseded(instance):
		return Verdict{Cause: "it has the status from before the change of its template or parameters"}
	case instance.Status.Phase == "" && len(instance.Status.Conditions) == 0:
		return Verdict{Cause: noHubStatus}
	case state == baremetal.StateRunning || state == baremetal.StateStopped:
		return Verdict{Cause: "the hub has not acted on the last change yet"}
	default:
		return Verdict{Cause: "the hub reports it " + string(state)}
	}
}

func (c *Client) addHostPools(ctx context.Context, overview *Overview, selection Selection) ([]string, error) {
	list, err := c.cs.OsacV1alpha1().BareMetalPools(selection.Namespace).List(ctx, metav1.ListOptions{LabelSelector: selection.LabelSelector})
	if err != nil {
		return nil, err
	}
	instances, err := c.cs.OsacV1alpha1().BareMetalInstances(selection.Namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	pools, found := keep(list.Items, selection.HostPools)
	if selection.LabelSelector == "" {
		overview.Notes = append(overview.Notes, leftByEarlierPools(list.Items, instances.Items)...)
	}
	for _, pool := range pools {
		members := slices.DeleteFunc(gentype.ToPointerSlice(instances.Items), func(instance *osacv1alpha1.BareMetalInstance) bool {
			return !metav1.IsControlledBy(instance, pool) && instance.Labels[osacv1alpha1.LabelPoolID] != string(pool.UID)
		})
		overview.HostPools = append(overview.HostPools, describeHostPool(pool, members))
	}
	return found, nil
}

// leftByEarlierPools names the instances whose pool's UID is gone. A pool that is restored gets a new one, and so makes them all again.
func leftByEarlierPools(pools []osacv1alpha1.BareMetalPool, instances []osacv1alpha1.BareMetalInstance) (notes []string) {
	byPool := map[string][]string{}
	for _, instance := range instances {
		if id := instance.Labels[osacv1alpha1.LabelPoolID]; id != "" && instance.DeletionTimestamp == nil {
			byPool[id] = append(byPool[id], instance.Namespace+"/"+instance.Name)
		}
	}
	for _, pool := range pools {
		delete(byPool, string(pool.UID))
	}
	for _, id := range slices.Sorted(maps.Keys(byPool)) {
		notes = append(notes, fmt.Sprintf("an earlier BareMetalPool, of the UID %s, has left the instances %s: give them to their pool, or delete them", id, strings.Join(byPool[id], ", ")))
	}
	return notes
}

func describeHostPool(pool *osacv1alpha1.BareMetalPool, members []*osacv1alpha1.BareMetalInstance) HostPool {
	described, behind := HostPool{Namespace: pool.Namespace, Name: pool.Name}, ""
	for _, set := range pool.Spec.HostSets {
		described.Replicas += int(set.Replicas)
	}
	for _, member := range members {
		if verdict := judgeInstance(member); verdict.Done {
			described.Hosts++
		} else {
			behind = fmt.Sprintf("; %s: %s", member.Name, verdict.Cause)
		}
	}
	ready := meta.FindStatusCondition(pool.Status.Conditions, "Ready")
	switch failure := baremetal.PoolFailure(pool); {
	case pool.DeletionTimestamp != nil:
		described.Verdict = Verdict{Cause: beingDeleted, Failed: true}
	case pool.Status.Phase == "":
		described.Cause = noHubStatus
	case ready != nil && ready.ObservedGeneration != 0 && ready.ObservedGeneration != pool.Generation:
		described.Cause = "the hub has not acted on the last change yet"
	case failure != nil:
		// The hub tries a template again, but a profile cannot be changed.
		described.Verdict = Verdict{Cause: failure.Error(), Failed: pool.Status.Phase == osacv1alpha1.PoolPhaseFailed}
	case baremetal.IsPoolReady(pool, members):
		described.Done = true
	default:
		described.Cause = fmt.Sprintf("%d of %d hosts work, in phase %s%s", described.Hosts, described.Replicas, pool.Status.Phase, behind)
	}
	return described
}

func (c *Client) addOrders(ctx context.Context, overview *Overview, selection Selection) ([]string, error) {
	list, err := c.cs.FulfillmentV1alpha1().Orders(selection.Namespace).List(ctx, metav1.ListOptions{LabelSelector: selection.LabelSelector})
	if err != nil {
		return nil, err
	}
	chosen, found := keep(list.Items, selection.Orders)
	for _, order := range chosen {
		overview.Orders = append(overview.Orders, Order{
			Namespace: order.Namespace, Name: order.Name, State: order.Status.State, Hub: order.Status.Placement.Hub, Verdict: judgeOrder(order),
		})
	}
	return found, nil
}

func judgeOrder(order *fulfillmentv1alpha1.Order) Verdict {
	status, wanted := order.Status, fulfillmentv1alpha1.StateRunning
	if order.Spec.RunStrategy == osacv1alpha1.RunStrategyHalted {
		wanted = fulfillmentv1alpha1.StateStopped
	}
	switch {
	case order.DeletionTimestamp != nil:
		return Verdict{Cause: strings.TrimSuffix(beingDeleted+": "+status.Message, ": "), Failed: true}
	case status.State == "" || (status.ObservedGeneration != 0 && status.ObservedGeneration != order.Generation):
		return Verdict{Cause: "no verdict on the current spec (is the fulfilment controller running?)"}
	case status.State == fulfillmentv1alpha1.StateInvalid || orders.IsHeld(order):
		return Verdict{Cause: status.Message, Failed: true}
	case status.State == wanted && meta.IsStatusConditionFalse(status.Conditions, fulfillmentv1alpha1.ConditionReady):
		return Verdict{Cause: status.Message, Failed: true}
	case status.State == wanted:
		return Verdict{Done: true}
	default:
		return Verdict{Cause: cmp.Or(status.Message, "it is "+string(status.State))}
	}
}
