package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/fleet/gitops"
	"github.com/ironpool-dev/ironpool/internal/fleet/lint"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
)

var nodePools = schema.GroupVersionResource{Group: "karpenter.sh", Version: "v1", Resource: "nodepools"}

func (a *app) importCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "import [NAME...] [-f PATH]",
		Short: "Print Karpenter NodePools as OpenshiftNodePools that are marked for adoption",
		Example: `  ironpool import -f nodepool.yaml > pool.yaml
  ironpool import -l team=blue | ironpool plan -f -    # those on the cluster`,
	}
	in, output := addInput(command), addFormat(command, "yaml")
	selectorText := command.Flags().StringP("selector", "l", "", "import only those with these labels")
	var selector labels.Selector
	command.Args = func(*cobra.Command, []string) (err error) {
		selector, err = labels.Parse(*selectorText)
		return err
	}
	command.RunE = withinTimeout(addTimeout(command, time.Minute), func(ctx context.Context, names []string) error {
		return a.importPools(ctx, in, names, selector, *output)
	})
	return command
}

func (a *app) importPools(ctx context.Context, in *input, names []string, selector labels.Selector, output format) error {
	documents, faults, err := a.read(ctx, in)
	if err == nil && in.isEmpty() {
		documents, err = a.clusterNodePools(ctx)
	}
	if err != nil {
		return err
	}
	missing, seen := sets.New(names...), map[string]manifest.Document{}
	var pools []*unstructured.Unstructured
	for _, document := range documents {
		if kind := document.Object.GroupVersionKind(); kind.Group != nodePools.Group || kind.Kind != "NodePool" {
			a.skip(document)
			continue
		}
		name := document.Object.GetName()
		if (len(names) > 0 && !slices.Contains(names, name)) || !selector.Matches(labels.Set(document.Object.GetLabels())) {
			continue
		}
		missing.Delete(name)
		if first, twice := seen[name]; twice && name != "" {
			faults = append(faults, document.ErrorAt("metadata.name", fmt.Errorf("NodePool/%s is also at %s:%d: import one of them", name, first.File, first.Line)))
			continue
		}
		seen[name] = document
		pool, errs := a.importPool(ctx, document)
		pools, faults = append(pools, pool), append(faults, errs...)
	}
	if len(faults) > 0 {
		return inOrder(faults)
	}
	if missing.Len() > 0 {
		return fmt.Errorf("found no NodePool %q to import", sets.List(missing))
	}
	if len(pools) == 0 {
		return errors.New("found no Karpenter NodePool to import")
	}
	a.notice("note: each pool has %s: %s, so deleting it leaves its NodePool and nodes",
		karpenterv1beta1.AnnotationOnDelete, karpenterv1beta1.OnDeleteRelease)
	return a.printObjects(output, pools)
}

func (a *app) importPool(ctx context.Context, document manifest.Document) (*unstructured.Unstructured, manifest.Errors) {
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
	a.dropBlanks(document, "", document.Object.Object)
	a.dropTracking(document.Object)
	a.dropKeepers(document.Object)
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
	if a.warn(report.Warnings); len(report.Errors) > 0 {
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
func (a *app) dropBlanks(document manifest.Document, path string, object map[string]any) {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		at := strings.TrimPrefix(path+"."+key, ".")
		if inner, isObject := object[key].(map[string]any); isObject {
			a.dropBlanks(document, at, inner)
		} else if object[key] == nil {
			delete(object, key)
			a.notice("note: %s", document.ErrorAt(at, errors.New("has no value, so it is left out")))
		}
	}
}

// dropTracking keeps such a tool from taking the pool for one of its own, and pruning it. The template's metadata
// stays, since a change of that replaces the nodes.
func (a *app) dropTracking(nodePool *unstructured.Unstructured) {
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
		a.notice(
			"note: %s: leaving out %s, by which a GitOps tool tracks the NodePool; stop that tool from pruning it",
			describe(nodePool),
			strings.Join(dropped, ", "),
		)
	}
}

// dropKeepers leaves out what keeps a tool from pruning the NodePool. On the pool it would keep a revert in git from deleting it.
func (a *app) dropKeepers(nodePool *unstructured.Unstructured) {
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
		a.notice("note: %s: leaving out %s: %s, so that a revert deletes the pool, which releases the NodePool", describe(nodePool), keeper.Annotation, keeper.Entry)
	}
}

func (a *app) clusterNodePools(ctx context.Context) (documents []manifest.Document, err error) {
	config, err := a.config()
	if err != nil {
		return nil, err
	}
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
			a.notice("skipping %s, which belongs to %s/%s", describe(&nodePool), owner.Kind, owner.Name)
			continue
		}
		documents = append(documents, manifest.Document{Object: &nodePool, File: describe(&nodePool)})
	}
	return documents, nil
}
