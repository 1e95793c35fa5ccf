// Package importer turns Karpenter's NodePools into pools that adopt them.
package importer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/fleet/gitops"
	"github.com/ironpool-dev/ironpool/internal/fleet/input"
	"github.com/ironpool-dev/ironpool/internal/fleet/lint"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
)

var nodePools = schema.GroupVersionResource{Group: "karpenter.sh", Version: "v1", Resource: "nodepools"}

// Importer chooses NodePools by name, if it has any, and by label.
type Importer struct {
	Names    []string
	Selector labels.Selector
	Notice   input.Notice
}

// Pools returns a pool for each chosen NodePool among the documents, and the faults of those that cannot be imported.
func (i Importer) Pools(ctx context.Context, documents []manifest.Document) (pools []*unstructured.Unstructured, faults manifest.Errors, err error) {
	missing, seen := sets.New(i.Names...), map[string]manifest.Document{}
	for _, document := range documents {
		if kind := document.Object.GroupVersionKind(); kind.Group != nodePools.Group || kind.Kind != "NodePool" {
			i.Notice.Skip(document)
			continue
		}
		name := document.Object.GetName()
		if (len(i.Names) > 0 && !slices.Contains(i.Names, name)) || !i.Selector.Matches(labels.Set(document.Object.GetLabels())) {
			continue
		}
		missing.Delete(name)
		if first, twice := seen[name]; twice && name != "" {
			faults = append(faults, document.ErrorAt("metadata.name", fmt.Errorf("NodePool/%s is also at %s:%d: import one of them", name, first.File, first.Line)))
			continue
		}
		seen[name] = document
		pool, errs := i.importPool(ctx, document)
		pools, faults = append(pools, pool), append(faults, errs...)
	}
	if len(faults) > 0 {
		return nil, faults, nil
	}
	if missing.Len() > 0 {
		return nil, nil, fmt.Errorf("found no NodePool %q to import", sets.List(missing))
	}
	if len(pools) == 0 {
		return nil, nil, errors.New("found no Karpenter NodePool to import")
	}
	i.Notice.Say("note: each pool has %s: %s, so deleting it leaves its NodePool and nodes",
		karpenterv1beta1.AnnotationOnDelete, karpenterv1beta1.OnDeleteRelease)
	return pools, nil, nil
}

func (i Importer) importPool(ctx context.Context, document manifest.Document) (*unstructured.Unstructured, manifest.Errors) {
	if document.Object.GetAPIVersion() != nodePools.GroupVersion().String() {
		return nil, manifest.Errors{document.ErrorAt("apiVersion", fmt.Errorf("only %s can be imported", nodePools.GroupVersion()))}
	}
	if document.Object.GetName() == "" {
		cause := errors.New("is missing: a pool adopts the NodePool of its own name")
		if document.Object.GetGenerateName() != "" {
			cause = errors.New("a pool adopts its NodePool by name, so generateName will not do")
		}
		return nil, manifest.Errors{document.ErrorAt("metadata.name", cause)}
	}
	i.dropBlanks(document, "", document.Object.Object)
	i.dropTracking(document.Object)
	i.dropKeepers(document.Object)
	// The fields have the same paths in both kinds, so checking it as ours gives each fault its line.
	asOurs := document.Object.DeepCopy()
	asOurs.SetGroupVersionKind(karpenterv1beta1.SchemeGroupVersion.WithKind(kinds.OpenshiftNodePool))
	delete(asOurs.Object, "status")
	for _, added := range []string{karpenterv1beta1.LabelGlobalPullSecret, karpenterv1beta1.LabelOSStream} {
		unstructured.RemoveNestedField(asOurs.Object, "spec", "template", "metadata", "labels", added)
	}
	checked := document
	checked.Object = asOurs
	report, err := lint.Check(ctx, []manifest.Document{checked}, lint.Options{})
	if err != nil {
		return nil, manifest.Errors{document.ErrorAt("", err)}
	}
	if i.Notice.Warn(report.Warnings...); len(report.Errors) > 0 {
		return nil, report.Errors
	}
	typed, err := karpenter.Import(document.Object)
	var pool *unstructured.Unstructured
	if err == nil {
		pool, err = convert.Unstructured(typed)
	}
	// Keep the user's spelling: a Quantity would turn 1000 into "1k".
	if limits, _, limitsErr := unstructured.NestedFieldNoCopy(asOurs.Object, "spec", "limits"); err == nil && limits != nil {
		err = errors.Join(limitsErr, unstructured.SetNestedField(pool.Object, limits, "spec", "limits"))
	}
	if err != nil {
		return nil, manifest.Errors{document.ErrorAt("", err)}
	}
	return pool, nil
}

// dropBlanks removes the entries that have no value, as the server did when the NodePool was applied.
func (i Importer) dropBlanks(document manifest.Document, path string, object map[string]any) {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		at := strings.TrimPrefix(path+"."+key, ".")
		if inner, isObject := object[key].(map[string]any); isObject {
			i.dropBlanks(document, at, inner)
		} else if object[key] == nil {
			delete(object, key)
			i.Notice.Say("note: %s", document.ErrorAt(at, errors.New("has no value, so it is left out")))
		}
	}
}

// dropTracking keeps such a tool from taking the pool for one of its own, and pruning it. The template's metadata
// stays, since a change of that replaces the nodes.
func (i Importer) dropTracking(nodePool *unstructured.Unstructured) {
	var dropped []string
	for _, part := range []string{"labels", "annotations"} {
		entries, _, _ := unstructured.NestedFieldNoCopy(nodePool.Object, "metadata", part) // a wrong shape is reported later
		keys, _ := entries.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(keys)) {
			if gitops.IsTracking(key) {
				delete(keys, key)
				dropped = append(dropped, key)
			}
		}
	}
	if len(dropped) > 0 {
		i.Notice.Say(
			"note: %s: leaving out %s, by which a GitOps tool tracks the NodePool; stop that tool from pruning it",
			input.Describe(nodePool),
			strings.Join(dropped, ", "),
		)
	}
}

// dropKeepers leaves out what keeps a tool from pruning the NodePool. On the pool it would keep a revert in git from deleting it.
func (i Importer) dropKeepers(nodePool *unstructured.Unstructured) {
	annotations := nodePool.GetAnnotations()
	for _, keeper := range gitops.Keepers() {
		rest, had := keeper.RemoveFrom(annotations[keeper.Annotation])
		if !had {
			continue
		}
		if annotations[keeper.Annotation] = rest; rest == "" {
			delete(annotations, keeper.Annotation)
		}
		nodePool.SetAnnotations(annotations)
		i.Notice.Say("note: %s: leaving out %s: %s, so that a revert deletes the pool, which releases the NodePool", input.Describe(nodePool), keeper.Annotation, keeper.Entry)
	}
}

// OnCluster returns the cluster's NodePools that no controller owns.
func (i Importer) OnCluster(ctx context.Context, config *rest.Config) (documents []manifest.Document, err error) {
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	list, err := client.Resource(nodePools).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("list Karpenter's NodePools: %w", err)
	}
	for _, nodePool := range list.Items {
		if owner := metav1.GetControllerOf(&nodePool); owner != nil {
			i.Notice.Say("skipping %s, which belongs to %s/%s", input.Describe(&nodePool), owner.Kind, owner.Name)
			continue
		}
		documents = append(documents, manifest.Document{Object: &nodePool, File: input.Describe(&nodePool)})
	}
	return documents, nil
}
