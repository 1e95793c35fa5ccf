package plan

import (
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/fleet/orders"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
)

func (p *planner) order(ctx context.Context, entry *Entry, applied *unstructured.Unstructured) error {
	if len(entry.Changes) == 0 {
		return nil
	}
	want, err := convert.To[fulfillmentv1alpha1.Order](applied)
	if err != nil {
		return err
	}
	stored, err := p.cs.FulfillmentV1alpha1().Orders(want.Namespace).Get(ctx, want.Name, metav1.GetOptions{})
	if err != nil || stored.Status.Placement.Hub == "" {
		return err // With no host yet, there is none to harm.
	}
	host := "its host on hub " + stored.Status.Placement.Hub

	edits := entry.changed("spec.sshPublicKey", "spec.templateParameters", "spec.userDataSecret")
	used := max(stored.Spec.ProvisionTrigger, stored.Status.Binding.ProvisionTrigger)
	// A plan reads no Secret, so it cannot rule out that the user data changes too.
	mayDiffer := len(edits) > 0 || orders.IsHeld(stored) || want.Spec.UserDataSecret != ""
	if want.Spec.ProvisionTrigger > used && mayDiffer {
		causes := slices.Concat(edits, []string{"spec.provisionTrigger"})
		entry.add(Detail{Effect: ReprovisionsHost, Count: 1, Fields: causes, Summary: "provisions " + host + " again, which may wipe it"})
	} else if len(edits) > 0 {
		entry.note("the edit is held until spec.provisionTrigger is set to %d, which may wipe the host", used+1)
	}

	halted := want.Spec.RunStrategy == osacv1alpha1.RunStrategyHalted
	if causes := entry.changed("spec.restartTrigger"); len(causes) > 0 && !halted {
		entry.add(Detail{Effect: RestartsHost, Count: 1, Fields: causes, Summary: "restarts " + host})
	}
	if causes := entry.changed("spec.runStrategy"); len(causes) > 0 && halted {
		entry.add(Detail{Effect: StopsHost, Count: 1, Fields: causes, Summary: "stops " + host})
	}
	return nil
}

func (p *planner) deleteOrder(ctx context.Context, entry *Entry, object *unstructured.Unstructured) error {
	stored, err := p.cs.FulfillmentV1alpha1().Orders(object.GetNamespace()).Get(ctx, object.GetName(), metav1.GetOptions{})
	if err != nil || stored.Status.Placement.Hub == "" {
		return err
	}
	summary := fmt.Sprintf("wipes and gives back the host of %s, on hub %s", stored.Name, stored.Status.Placement.Hub)
	entry.add(Detail{Effect: ReprovisionsHost, Count: 1, Fields: deletionCause, Summary: summary})
	return nil
}
