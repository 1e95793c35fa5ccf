package collector

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

func isDeletingDependents(object *memstore.Record) bool {
	return object.Deleting && slices.Contains(object.Finalizers, metav1.FinalizerDeleteDependents)
}

// followOwners deletes an object once no owner is left that means to stay.
func (c *collector) followOwners(ctx context.Context, object *memstore.Record) error {
	var staying []metav1.OwnerReference
	var awaited bool
	for _, reference := range object.Owners {
		kind := schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind)
		mapping, err := c.server.Mapping(kind)
		if err != nil {
			return fmt.Errorf("owner of %s %s: %w", object.Resource, object.Name, err)
		}
		namespace := ""
		if mapping.Scope.Name() == meta.RESTScopeNameNamespace {
			if namespace = object.Namespace; namespace == "" {
				return nil // a cluster-scoped object with a namespaced owner is never collected
			}
		}
		switch owner := c.graph.get(reference.UID); {
		case owner == nil || owner.Namespace != namespace || owner.Name != reference.Name:
		case isDeletingDependents(owner):
			awaited = true
		default:
			staying = append(staying, reference)
		}
	}
	switch {
	case len(staying) == len(object.Owners):
		return nil
	case len(staying) > 0:
		return c.edit(ctx, object, staying, object.Finalizers)
	case awaited && len(c.graph.dependentsOf(object.UID)) > 0:
		return c.deleteInForeground(ctx, object)
	}
	return c.remove(ctx, object, nil)
}

// deleteInForeground first unblocks the owners if a dependent is itself waiting, since they may form a circle.
func (c *collector) deleteInForeground(ctx context.Context, object *memstore.Record) error {
	if slices.ContainsFunc(c.graph.dependentsOf(object.UID), isDeletingDependents) && slices.ContainsFunc(object.Owners, blocks) {
		owners := slices.Clone(object.Owners)
		for i := range owners {
			owners[i].BlockOwnerDeletion = new(false)
		}
		return c.edit(ctx, object, owners, object.Finalizers)
	}
	return c.remove(ctx, object, new(metav1.DeletePropagationForeground))
}

func blocks(reference metav1.OwnerReference) bool {
	return reference.BlockOwnerDeletion != nil && *reference.BlockOwnerDeletion
}

func (c *collector) orphanDependents(ctx context.Context, owner *memstore.Record) error {
	for _, dependent := range c.graph.dependentsOf(owner.UID) {
		others := slices.DeleteFunc(
			slices.Clone(dependent.Owners),
			func(reference metav1.OwnerReference) bool { return reference.UID == owner.UID },
		)
		if err := c.edit(ctx, dependent, others, dependent.Finalizers); err != nil {
			return err
		}
	}
	return c.dropFinalizer(ctx, owner, metav1.FinalizerOrphanDependents)
}

// awaitDependents lets an owner go once nothing blocks it. Its dependents are deleted when their own turn comes.
func (c *collector) awaitDependents(ctx context.Context, owner *memstore.Record) error {
	blocksOwner := func(reference metav1.OwnerReference) bool { return reference.UID == owner.UID && blocks(reference) }
	for _, dependent := range c.graph.dependentsOf(owner.UID) {
		if slices.ContainsFunc(dependent.Owners, blocksOwner) {
			return nil
		}
	}
	return c.dropFinalizer(ctx, owner, metav1.FinalizerDeleteDependents)
}

func (c *collector) dropFinalizer(ctx context.Context, object *memstore.Record, finalizer string) error {
	return c.edit(ctx,
		object,
		object.Owners,
		slices.DeleteFunc(slices.Clone(object.Finalizers), func(name string) bool { return name == finalizer }),
	)
}
