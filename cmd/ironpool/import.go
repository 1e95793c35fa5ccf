package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/convert"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
)

var nodePools = schema.GroupVersionResource{Group: "karpenter.sh", Version: "v1", Resource: "nodepools"}

func (a *app) importCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "import [-f PATH]",
		Short: "Print Karpenter NodePools as OpenshiftNodePools that are marked for adoption",
		Example: `  ironpool import -f nodepool.yaml > pool.yaml
  ironpool import | ironpool apply -f - --dry-run    # those on the cluster`,
		Args: cobra.NoArgs,
	}
	files, output := addFiles(command), addFormat(command, "yaml")
	command.RunE = does(addTimeout(command, time.Minute), func(ctx context.Context, _ []string) error { return a.importPools(ctx, *files, *output) })
	return command
}

func (a *app) importPools(ctx context.Context, files []string, output format) (err error) {
	documents, faults := a.read(files)
	if len(files) == 0 {
		if documents, err = a.clusterNodePools(ctx); err != nil {
			return err
		}
	}
	var pools []*unstructured.Unstructured
	for _, document := range documents {
		if kind := document.Object.GroupVersionKind(); kind.Group != nodePools.Group || kind.Kind != "NodePool" {
			a.skip(document)
			continue
		}
		pool, errs := a.importPool(document)
		pools, faults = append(pools, pool), append(faults, errs...)
	}
	if len(faults) > 0 {
		return inOrder(faults)
	}
	if len(pools) == 0 {
		return errors.New("found no Karpenter NodePool to import")
	}
	a.notice("note: each pool has %s: %s, so deleting it leaves its NodePool and nodes",
		karpenterv1beta1.AnnotationOnDelete, karpenterv1beta1.OnDeleteRelease)
	return a.printObjects(output, pools)
}

func (a *app) importPool(document manifest.Document) (*unstructured.Unstructured, manifest.Errors) {
	if document.Object.GetAPIVersion() != nodePools.GroupVersion().String() {
		return nil, manifest.Errors{document.ErrorAt("apiVersion", fmt.Errorf("only %s can be imported", nodePools.GroupVersion()))}
	}
	// The fields have the same paths in both kinds, so checking it as ours gives each fault its line.
	asOurs := document.Object.DeepCopy()
	asOurs.SetGroupVersionKind(karpenterv1beta1.SchemeGroupVersion.WithKind(kindPool))
	delete(asOurs.Object, "status")
	for _, added := range []string{karpenterv1beta1.LabelGlobalPullSecret, karpenterv1beta1.LabelOSStream} {
		unstructured.RemoveNestedField(asOurs.Object, "spec", "template", "metadata", "labels", added)
	}
	if _, faults := a.check(document, asOurs); len(faults) > 0 {
		return nil, faults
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
