package karpenter

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/sdk/marks"
)

// Apply makes a NodePool's spec exactly the rendered one, whoever else has edited it.
//
// live is the NodePool that the caller has decided it may write, with its managedFields, or nil
// if it saw none. If the server has anything else, the error is a Conflict and the spec is untouched,
// so a stale cache cannot make it take a stranger's NodePool. If live is as rendered, it sends nothing.
func Apply(
	ctx context.Context,
	nodePools NodePoolInterface,
	rendered *unstructured.Unstructured,
	live *karpv1.NodePool,
	fieldManager string,
) (*karpv1.NodePool, error) {
	applied, err := apply(ctx, nodePools, rendered.DeepCopy(), live, fieldManager)
	if err != nil {
		return nil, fmt.Errorf("apply NodePool %q: %w", rendered.GetName(), err)
	}
	return applied, nil
}

func apply(
	ctx context.Context,
	nodePools NodePoolInterface,
	rendered *unstructured.Unstructured,
	live *karpv1.NodePool,
	fieldManager string,
) (*karpv1.NodePool, error) {
	// No object has this resourceVersion, and the server ignores it when an apply creates.
	rendered.SetResourceVersion("1")
	if live != nil {
		want, err := convert.To[karpv1.NodePool](rendered)
		if err != nil {
			return nil, err
		}
		// Not semantic equality, which takes `budgets: []` for no budgets.
		if reflect.DeepEqual(want.Spec, live.Spec) && sameMetadata(want, live) {
			return live, nil
		}
		if emptiesAMap(want, live) {
			if live, err = replaceSpec(ctx, nodePools, rendered, live, fieldManager); err != nil {
				return nil, err
			}
		}
		if live, err = takeOverSpec(ctx, nodePools, live, fieldManager); err != nil {
			return nil, fmt.Errorf("take over its fields: %w", err)
		}
		rendered.SetResourceVersion(live.ResourceVersion)
		rendered.SetUID(live.UID) // or the apply would make a deleted one again
	}
	body, err := rendered.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return nodePools.Patch(ctx,
		rendered.GetName(),
		types.ApplyPatchType,
		body,
		metav1.PatchOptions{FieldManager: fieldManager, Force: new(true)},
	)
}

// emptiesAMap spots what an apply cannot do: the server refuses, as null, a map that has lost its last entry.
// Nor can the map be left out, since Karpenter's hash tells an empty one from none.
func emptiesAMap(want, live *karpv1.NodePool) bool {
	empties := func(wanted, stored map[string]string) bool {
		return wanted != nil && len(wanted) == 0 && len(stored) > 0
	}
	return empties(want.Spec.Template.Labels, live.Spec.Template.Labels) ||
		empties(want.Spec.Template.Annotations, live.Spec.Template.Annotations)
}

func replaceSpec(
	ctx context.Context,
	nodePools NodePoolInterface,
	rendered *unstructured.Unstructured,
	live *karpv1.NodePool,
	fieldManager string,
) (*karpv1.NodePool, error) {
	spec, err := json.Marshal(rendered.Object["spec"])
	if err != nil {
		return nil, err
	}
	patch := fmt.Appendf(nil, `[{"op":"replace","path":"/metadata/resourceVersion","value":%q},{"op":"replace","path":"/spec","value":%s}]`,
		live.ResourceVersion, spec)
	return nodePools.Patch(ctx, live.Name, types.JSONPatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
}

// sameMetadata compares the metadata that the controller sets.
func sameMetadata(want, live *karpv1.NodePool) bool {
	return reflect.DeepEqual(metav1.GetControllerOf(want), metav1.GetControllerOf(live)) &&
		want.Annotations[marks.AskedStream] == live.Annotations[marks.AskedStream]
}

// takeOverSpec makes fieldManager the only owner in the spec, since apply removes no field that another owns.
func takeOverSpec(ctx context.Context, nodePools NodePoolInterface, live *karpv1.NodePool, fieldManager string) (*karpv1.NodePool, error) {
	spec := fieldpath.NewSet(fieldpath.MakePathOrDie("spec"))
	ours, moved := fieldpath.NewSet(), false
	var entries []metav1.ManagedFieldsEntry
	for _, entry := range slices.Clone(live.ManagedFields) {
		owned := fieldpath.NewSet()
		if entry.FieldsV1 != nil {
			if err := owned.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())); err != nil {
				return nil, err
			}
		}
		if entry.Manager == fieldManager && entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == "" {
			ours = ours.Union(owned)
			continue
		}
		kept := owned.RecursiveDifference(spec)
		if taken := owned.Difference(kept); !taken.Empty() {
			ours, moved = ours.Union(taken), true
		}
		if err := setFields(&entry, kept); err != nil {
			return nil, err
		}
		if !kept.Empty() {
			entries = append(entries, entry)
		}
	}
	if !moved {
		return live, nil
	}
	entry := metav1.ManagedFieldsEntry{
		Manager:    fieldManager,
		Operation:  metav1.ManagedFieldsOperationApply,
		APIVersion: groupVersion.String(),
		FieldsType: "FieldsV1",
	}
	if err := setFields(&entry, ours); err != nil {
		return nil, err
	}
	patch, err := json.Marshal(metav1.PartialObjectMetadata{
		ObjectMeta: metav1.ObjectMeta{ResourceVersion: live.ResourceVersion, ManagedFields: append(entries, entry)},
	})
	if err != nil {
		return nil, err
	}
	return nodePools.Patch(ctx, live.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
}

func setFields(entry *metav1.ManagedFieldsEntry, fields *fieldpath.Set) error {
	text, err := fields.ToJSON()
	entry.FieldsV1 = metav1.NewFieldsV1(string(text))
	return err
}
