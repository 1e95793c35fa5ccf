package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/fleet/orders"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
)

// judgeOrder takes it that the order has a host if isOffline.
func judgeOrder(s *step, isOffline bool) error {
	if s.stored == nil {
		return nil
	}
	entry := &s.Entry
	stored, storedErr := convert.To[fulfillmentv1alpha1.Order](s.stored)
	want, wantErr := convert.To[fulfillmentv1alpha1.Order](s.applied)
	if err := errors.Join(storedErr, wantErr); err != nil || (stored.Status.Placement.Hub == "" && !isOffline) {
		return err // With no host yet, there is none to harm.
	}
	host := "its host"
	if !isOffline {
		host += " on hub " + stored.Status.Placement.Hub
	}

	edits := entry.changed("spec.sshPublicKey", "spec.templateParameters", "spec.userDataSecret")
	used := max(stored.Spec.ProvisionTrigger, stored.Status.Binding.ProvisionTrigger)
	edit := orders.Edit{
		OfTenant: len(entry.changed("spec.tenant")) > 0 || isHeldForItsTenant(stored),
		// A plan cannot rule out that the user data changes too.
		OfProvisioning: isOffline || len(edits) > 0 || orders.IsHeld(stored) || want.Spec.UserDataSecret != "",
		Trigger:        want.Spec.ProvisionTrigger, Used: used,
	}
	// Only the hub knows the host's tenant, so a new one beside a hold may be the one that ends it.
	if isHeldForItsTenant(stored) && want.Spec.Tenant != stored.Spec.Tenant {
		edit.OfTenant, edit.Used = false, stored.Status.Binding.ProvisionTrigger
	}
	switch verdict := edit.Verdict(); {
	case verdict == orders.ProvisionsAgain:
		causes := slices.Concat(edits, []string{"spec.provisionTrigger"})
		entry.add(Detail{Effect: ReprovisionsHost, Count: 1, Fields: causes, Summary: "provisions " + host + " again, which may wipe it"})
	case verdict == orders.HeldForItsTenant:
		entry.fail(errors.New("a host never goes to another tenant, so this edit would be held for good: delete the order, and order again"))
	case len(edits) > 0 && orders.IsHeld(stored):
		entry.note("an edit is held already. This one ends that if it takes it back, and else is held too")
	case len(edits) > 0:
		entry.note("the edit is held until spec.provisionTrigger is set to %d, which may wipe the host", used+1)
	}

	halted := want.Spec.RunStrategy == osacv1alpha1.RunStrategyHalted
	if causes := entry.changed("spec.restartTrigger"); len(causes) > 0 && !halted && want.Spec.RestartTrigger > stored.Spec.RestartTrigger {
		entry.add(Detail{Effect: RestartsHost, Count: 1, Fields: causes, Summary: "restarts " + host})
	}
	if causes := entry.changed("spec.runStrategy"); len(causes) > 0 && halted {
		entry.add(Detail{Effect: StopsHost, Count: 1, Fields: causes, Summary: "stops " + host})
	}
	return nil
}

func isHeldForItsTenant(order *fulfillmentv1alpha1.Order) bool {
	hold := orders.HoldOf(order)
	return hold != nil && hold.Reason == fulfillmentv1alpha1.ReasonTenantChanged
}

func deleteOrder(entry *Entry, object *unstructured.Unstructured, causes []string) error {
	stored, err := convert.To[fulfillmentv1alpha1.Order](object)
	if err != nil || stored.Status.Placement.Hub == "" {
		return err
	}
	summary := fmt.Sprintf("wipes and gives back the host of %s, on hub %s", stored.Name, stored.Status.Placement.Hub)
	entry.add(Detail{Effect: ReprovisionsHost, Count: 1, Fields: causes, Summary: summary})
	return nil
}

// ordersNaming returns the orders whose user data a Secret has, and those whose hub it is the record of, as order/NAME.
func (p *planner) ordersNaming(ctx context.Context, secret objectKey) (ofData, ofHub []string, err error) {
	stored, err := p.ordersIn(ctx, secret.namespace)
	if err != nil {
		return nil, nil, err
	}
	for _, order := range stored {
		// The deletion of an order needs its hub too.
		if order.Status.Placement.Hub == secret.name {
			ofHub = append(ofHub, "order/"+order.Name)
		}
		named := order.Spec.UserDataSecret
		if planned := p.planned[objectKey{orderKind, order.Namespace, order.Name}]; planned != nil && planned.Action == Deleted {
			continue
		} else if planned != nil && planned.applied != nil {
			named, _, _ = unstructured.NestedString(planned.applied.Object, "spec", "userDataSecret") // The schema has made it a string.
		}
		if named == secret.name {
			ofData = append(ofData, "order/"+order.Name)
		}
	}
	return ofData, ofHub, nil
}
