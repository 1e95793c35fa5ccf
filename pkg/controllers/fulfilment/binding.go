package fulfilment

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/ironpool-dev/ironpool/internal/controller"
)

// annotationBinding has a copy of the order's binding and placement, since a backup has no status.
const annotationBinding = group + "/binding"

// binding ties an order to its host, for longer than the order's UID lasts.
type binding struct {
	// Order is a digest of the order's namespace and name. Unlike the name itself, it stays behind
	// when someone renames a copy by search and replace.
	Order string `json:"order"`
	// ID names and labels the instance. It is the UID that the order had when it was placed.
	ID string `json:"id"`
	// Cluster is the UID of the hub's namespace. An order from before there were bindings gets it once its host is found.
	Cluster string `json:"cluster,omitempty"`
}

// savedBinding is the content of annotationBinding.
type savedBinding struct {
	binding
	Placement placement `json:"placement"`
}

func (o *order) digest() string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(o.Namespace+"/"+o.Name)))
}

// bind works out o.bound from the status, or else from the annotation. A binding of another order is passed over.
func (o *order) bind() {
	var saved savedBinding
	if text, found := o.Annotations[annotationBinding]; found {
		if err := json.Unmarshal([]byte(text), &saved); err != nil {
			o.damaged = fmt.Errorf("the annotation %s does not parse, so this order's host cannot be found: %w", annotationBinding, err)
		}
	}
	own := binding{Order: o.digest(), ID: string(o.UID)}
	placed := o.Status.Placement.Hub != ""
	switch {
	case placed && o.Status.Binding.Order == own.Order:
		o.bound, o.damaged = savedBinding{o.Status.Binding, o.Status.Placement}, nil
	case o.damaged == nil && saved.Order == own.Order && (!placed || saved.Placement.Hub == o.Status.Placement.Hub):
		o.bound = saved
	case placed:
		own.Cluster = o.Status.Binding.Cluster
		o.bound, o.damaged = savedBinding{own, o.Status.Placement}, nil
	default:
		o.bound = savedBinding{binding: own}
	}
}

func (o *order) id() string { return o.bound.ID }

// hub is "" until the order is placed.
func (o *order) hub() string { return o.bound.Placement.Hub }

// save writes one of the two copies of a placed order's binding, if one is out of date.
func (s orders) save(ctx context.Context, o *order) (written bool, err error) {
	if o.Status.Binding != o.bound.binding || o.Status.Placement.Hub == "" {
		return true, s.setStatus(ctx, o, cmp.Or(o.Status.State, statePlaced), o.Status.Message)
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
func (s orders) rival(o *order) (string, error) {
	if o.id() == string(o.UID) {
		return "", nil
	}
	claimants, err := s.informer.GetTypedIndexer().ByTypedIndex(byID, o.id())
	for _, other := range claimants {
		if other.GetUID() != o.UID {
			return other.GetName(), nil
		}
	}
	return "", err
}
