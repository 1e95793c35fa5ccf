package fulfilment

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/fleet/controller"
)

// annotationBinding has a copy of the order's binding and placement, since a backup has no status.
const annotationBinding = group + "/binding"

// savedBinding is the content of annotationBinding.
type savedBinding struct {
	fulfillmentv1alpha1.Binding
	Placement fulfillmentv1alpha1.Placement `json:"placement"`
}

// annotationOrder is on an instance, and has the digest of the order that it was made for.
const annotationOrder = group + "/order"

func (o *order) digest() string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(o.Namespace+"/"+o.Name)))
}

// bind works out o.bound from the status, or else from the annotation. A binding of another order is passed over.
func (o *order) bind() {
	own := fulfillmentv1alpha1.Binding{Order: o.digest(), ID: string(o.UID)}
	placed := o.Status.Placement.Hub != ""
	if placed && o.Status.Binding.Order == own.Order {
		o.bound = savedBinding{o.Status.Binding, o.Status.Placement}
		return
	}

	saved, err := o.annotatedBinding()
	isOwn := err == nil && saved.Order == own.Order && saved.Placement.Hub != ""
	switch {
	case isOwn && !placed:
		o.bound, o.unproven = saved, true
	case isOwn && saved.Placement.Hub == o.Status.Placement.Hub:
		o.bound, o.unproven = savedBinding{saved.Binding, o.Status.Placement}, true
	case placed:
		own.Cluster = o.Status.Binding.Cluster
		o.bound = savedBinding{own, o.Status.Placement}
	default:
		o.bound, o.damaged = savedBinding{Binding: own}, err
	}
}

func (o *order) annotatedBinding() (saved savedBinding, err error) {
	text, found := o.Annotations[annotationBinding]
	if !found {
		return saved, nil
	}
	if err := json.Unmarshal([]byte(text), &saved); err != nil {
		return saved, fmt.Errorf("the annotation %s does not parse, so this order's host cannot be found: %w", annotationBinding, err)
	}
	return saved, nil
}

// errUnproven ends the message about a binding that the hub does not confirm.
var errUnproven = errors.New("to have the order placed anew, remove its annotation " + annotationBinding)

// prove checks that an unproven binding leads to an instance that was made for this order. found may be nil.
// Such a binding never places one, or anyone who may create an order could have any template.
func (h *hub) prove(ctx context.Context, o *order, found *metav1.PartialObjectMetadata) error {
	if found == nil {
		return fmt.Errorf("it has no instance for this order's binding; %w", errUnproven)
	}
	live, err := h.client.Get(ctx, found.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	tenant, isOwn := live.Annotations[osacv1alpha1.AnnotationTenant], live.Annotations[annotationOrder] == o.digest()
	if isOwn && tenant != o.Spec.Tenant {
		// This is no errUnproven, under which a deletion would leak the order's host.
		return fmt.Errorf("the instance %s was made for this order, but belongs to the tenant %q: put that tenant back, "+
			"or remove the annotation %s to leave the host alone", live.Name, tenant, annotationBinding)
	}
	if tenant != o.Spec.Tenant {
		return fmt.Errorf("this order's annotation names the instance %s, which belongs to the tenant %q; %w", live.Name, tenant, errUnproven)
	}
	if !isOwn && !isUnmarked(live) {
		return fmt.Errorf("this order's annotation names the instance %s, which is that of another order; %w", live.Name, errUnproven)
	}
	if isOwn && o.Status.Placement.Hub == "" {
		// The binding for a take-over is made from the catalog, which may have changed since the instance was.
		placement := &o.bound.Placement
		placement.TemplateID, placement.HostType, placement.Selector = live.Spec.TemplateID, live.Spec.HostType, nil
		if selector := live.Spec.Selector; selector != nil && len(selector.HostSelector) > 0 {
			placement.Selector = selector
		}
	}
	if !isOwn && live.Spec.TemplateID != o.bound.Placement.TemplateID {
		return fmt.Errorf("this order's annotation names the instance %s, whose templateID is %q; %w", live.Name, live.Spec.TemplateID, errUnproven)
	}
	return nil
}

func (o *order) id() string { return o.bound.ID }

// hub is "" until the order is placed.
func (o *order) hub() string { return o.bound.Placement.Hub }

// save writes one of the two copies of a placed order's binding, if one is out of date.
func (s orderStore) save(ctx context.Context, o *order) (written bool, err error) {
	if o.unproven {
		return false, nil
	}
	if o.Status.Binding != o.bound.Binding {
		return true, s.setStatus(ctx, o, o.Status)
	}
	text, err := json.Marshal(o.bound)
	if err != nil || o.Annotations[annotationBinding] == string(text) {
		return false, err
	}
	patch, err := json.Marshal(metav1.PartialObjectMetadata{
		ObjectMeta: metav1.ObjectMeta{ResourceVersion: o.ResourceVersion, Annotations: map[string]string{annotationBinding: string(text)}},
	})
	if err != nil {
		return false, err
	}
	saved, err := s.client.Patch(ctx, o.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: name})
	if err != nil {
		return false, fmt.Errorf("annotate the order: %w", err)
	}
	return true, controller.AwaitWrite(ctx, s.informer, saved)
}

// rival returns another order that has this one's host and no weaker claim to it, or "".
func (s orderStore) rival(o *order) (string, error) {
	if o.id() == string(o.UID) {
		return "", nil
	}
	claimants, err := controller.Indexed[*fulfillmentv1alpha1.Order](s.informer, byID, o.id())
	for _, other := range claimants {
		if other.UID != o.UID && (o.unproven || !newOrder(other).unproven) {
			return other.Name, nil
		}
	}
	return "", err
}
