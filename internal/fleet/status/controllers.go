package status

import (
	"context"
	"fmt"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/ironpool-dev/ironpool/internal/fleet/orders"
	"github.com/ironpool-dev/ironpool/internal/sdk/marks"
)

// leaseGrace is far longer than a Lease lasts, so that a clock which is a little off raises no alarm.
const leaseGrace = time.Minute

// noteStoppedControllers says so where a status may be old because nothing writes it.
func (c *Client) noteStoppedControllers(ctx context.Context, overview *Overview) error {
	for _, controller := range []struct {
		lease, name string
		isNeeded    bool
	}{
		{marks.Controller, "node pool", slices.ContainsFunc(overview.Pools, func(pool Pool) bool { return pool.Kind != NodePool })},
		{orders.Controller, "fulfilment", len(overview.Orders) > 0},
	} {
		if !controller.isNeeded {
			continue
		}
		leases, err := c.kube.CoordinationV1().Leases("").List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + controller.lease})
		if apierrors.IsForbidden(err) {
			overview.Notes = append(overview.Notes, fmt.Sprintf("whether the %s controller runs is not known: %s", controller.name, err))
			continue
		}
		if err != nil {
			return fmt.Errorf("look for the %s controller: %w", controller.name, err)
		}
		if !slices.ContainsFunc(leases.Items, isHeld) {
			overview.Notes = append(overview.Notes, fmt.Sprintf("the %s controller is not running, so a status may be old", controller.name))
		}
	}
	return nil
}

func isHeld(lease coordinationv1.Lease) bool {
	renewed := ptr.Deref(lease.Spec.RenewTime, metav1.MicroTime{})
	return ptr.Deref(lease.Spec.HolderIdentity, "") != "" && time.Since(renewed.Time) < leaseGrace
}
