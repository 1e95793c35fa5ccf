package plan

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/ironpool-dev/ironpool/internal/fleet/gitops"
	"github.com/ironpool-dev/ironpool/internal/sdk/marks"
)

// way is how a tool sends an object, which settles what happens to a field that has left its file.
type way int

const (
	// serverSide removes the field, unless another manager owns it too. Flux and Helm 4 apply so.
	serverSide way = iota
	// clientSide removes it if the last-applied annotation has it. kubectl and Argo CD apply so by default.
	clientSide
	// byRelease removes it if the last release's manifest has it. Helm 3 applies so.
	byRelease
)

// tool is a field manager that applies an object's file.
type tool struct {
	manager string
	way     way
	// owned are its fields, for a tool that applies byRelease.
	owned *fieldpath.Set
}

// toolsOf finds out from a stored object, which may be nil, who applies its file. A manager that has only added a
// field, such as an autoscaler, is none of them: it owns little of what the file says, or it only patches.
func toolsOf(stored, file *unstructured.Unstructured) (tools []tool, err error) {
	if stored == nil {
		return nil, nil
	}
	if _, found := stored.GetAnnotations()[corev1.LastAppliedConfigAnnotation]; found {
		tools = append(tools, tool{manager: "kubectl-client-side-apply", way: clientSide})
	}
	shares, largest := map[string]int{}, 0
	var candidates []tool
	for _, entry := range stored.GetManagedFields() {
		if entry.Subresource != "" || entry.FieldsV1 == nil || entry.Manager == marks.Controller {
			continue
		}
		owned := fieldpath.NewSet()
		if err := owned.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())); err != nil {
			return nil, fmt.Errorf("read the fields of %q: %w", entry.Manager, err)
		}
		share := shareOf(owned, file)
		shares[entry.Manager], largest = max(shares[entry.Manager], share), max(largest, share)
		switch {
		case entry.Operation == metav1.ManagedFieldsOperationApply:
			candidates = append(candidates, tool{manager: entry.Manager})
		case owned.Has(fieldpath.MakePathOrDie("metadata", "annotations", corev1.LastAppliedConfigAnnotation)) && len(tools) > 0:
			tools[0].manager = entry.Manager
		case strings.Contains(entry.Manager, "helm") || owned.Has(fieldpath.MakePathOrDie("metadata", "annotations", "meta.helm.sh/release-name")):
			candidates = append(candidates, tool{manager: entry.Manager, way: byRelease, owned: owned})
		}
	}
	for _, candidate := range candidates {
		// A manager that created the object also owns its defaults, so an applier of the whole file may own less.
		if share := shares[candidate.manager]; share > 0 && 2*share >= largest || largest == 0 {
			tools = append(tools, candidate)
		}
	}
	return tools, nil
}

// shareOf counts the values of a file, outside its metadata, that are among some fields. A list counts once.
func shareOf(owned *fieldpath.Set, file *unstructured.Unstructured) (share int) {
	var count func(*fieldpath.Set, map[string]any)
	count = func(owned *fieldpath.Set, object map[string]any) {
		for name, value := range object {
			element := fieldpath.PathElement{FieldName: &name}
			below, hasChildren := owned.Children.Get(element)
			if inner, isObject := value.(map[string]any); isObject && hasChildren {
				count(below, inner)
			} else if hasChildren || owned.Members.Has(element) {
				share += countValues(value)
			}
		}
	}
	content := maps.Clone(file.Object)
	delete(content, "metadata")
	count(owned, content)
	return share
}

func countValues(value any) (count int) {
	object, isObject := value.(map[string]any)
	if !isObject {
		return 1
	}
	for _, inner := range object {
		count += countValues(inner)
	}
	return count
}

// apply makes a dry run of the tool's own request. stored is nil for a new object, and former if the old file is not known.
func (t tool) apply(ctx context.Context, client dynamic.ResourceInterface, stored, file, former *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	dryRun := []string{metav1.DryRunAll}
	if stored != nil && isLeftAloneByFlux(file) && t.manager == "kustomize-controller" {
		return stored, nil
	}
	if t.way == serverSide {
		return client.Apply(ctx, file.GetName(), withTracking(file, stored), metav1.ApplyOptions{FieldManager: t.manager, Force: true, DryRun: dryRun})
	}

	before := []byte(stored.GetAnnotations()[corev1.LastAppliedConfigAnnotation])
	var beforeErr error
	if t.way == byRelease {
		// The release is in a Secret, which a plan does not read. But what the old file had, or Helm owns, was in it.
		had := ownedPart(t.owned, stored.Object)
		if former != nil {
			had = former.Object
		}
		before, beforeErr = json.Marshal(had)
	}
	wanted, wantedErr := withTracking(file, stored).MarshalJSON()
	current, currentErr := stored.MarshalJSON()
	if err := errors.Join(beforeErr, wantedErr, currentErr); err != nil {
		return nil, err
	}
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(before, wanted, current)
	if err != nil {
		return nil, err
	}
	return client.Patch(ctx, file.GetName(), types.MergePatchType, patch, metav1.PatchOptions{FieldManager: t.manager, DryRun: dryRun})
}

func isLeftAloneByFlux(file *unstructured.Unstructured) bool {
	policy := file.GetAnnotations()["kustomize.toolkit.fluxcd.io/ssa"]
	return strings.EqualFold(policy, "IfNotPresent") || strings.EqualFold(policy, "Ignore")
}

// withTracking returns a file with the labels and annotations that its tool adds to it. stored may be nil.
func withTracking(file, stored *unstructured.Unstructured) *unstructured.Unstructured {
	if stored == nil {
		return file
	}
	merged := func(own, added map[string]string) map[string]string {
		maps.DeleteFunc(added, func(key, _ string) bool { return !gitops.IsTracking(key) })
		if len(added) == 0 {
			return own
		}
		return labels.Merge(added, own)
	}
	sent := file.DeepCopy()
	sent.SetLabels(merged(file.GetLabels(), stored.GetLabels()))
	sent.SetAnnotations(merged(file.GetAnnotations(), stored.GetAnnotations()))
	return sent
}

// ownedPart returns the fields of an object that are among some. A list counts as one field.
func ownedPart(owned *fieldpath.Set, object map[string]any) map[string]any {
	part := map[string]any{}
	for name, value := range object {
		element := fieldpath.PathElement{FieldName: &name}
		below, hasChildren := owned.Children.Get(element)
		if inner, isObject := value.(map[string]any); isObject && hasChildren {
			part[name] = ownedPart(below, inner)
		} else if hasChildren || owned.Members.Has(element) {
			part[name] = value
		}
	}
	return part
}
