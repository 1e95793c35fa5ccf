package collector

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

var namespaces = corev1.SchemeGroupVersion.WithResource("namespaces")

// emptyNamespace deletes what is in a terminating namespace, and lets it go once all of that is gone.
func (c *collector) emptyNamespace(ctx context.Context, record *memstore.Record) error {
	// Pods go first, so that none runs on without its network policy.
	refusals := c.deleteContents(ctx, record.Name, func(object *memstore.Record) bool { return object.Resource == pods })
	if len(c.server.Store().In(pods, record.Name)) == 0 {
		refusals = c.deleteContents(ctx, record.Name, func(*memstore.Record) bool { return true })
	}
	client := c.core.CoreV1().Namespaces()
	namespace, err := client.Get(ctx, record.Name, metav1.GetOptions{})
	if err != nil || namespace.UID != record.UID {
		return err
	}
	left := c.graph.contentsOf(record.Name)
	if conditions := explain(namespace.Status.Conditions, left, refusals); !slices.Equal(conditions, namespace.Status.Conditions) {
		namespace.Status.Conditions = conditions
		if namespace, err = client.UpdateStatus(ctx, namespace, metav1.UpdateOptions{}); err != nil {
			return err
		}
	}
	if len(left) > 0 {
		return errors.Join(refusals...)
	}
	namespace.Spec.Finalizers = slices.DeleteFunc(namespace.Spec.Finalizers, func(name corev1.FinalizerName) bool { return name == corev1.FinalizerKubernetes })
	_, err = client.Finalize(ctx, namespace, metav1.UpdateOptions{})
	return err
}

// deleteContents goes on past an object that it may not delete.
func (c *collector) deleteContents(ctx context.Context, namespace string, isDue func(*memstore.Record) bool) (refusals []error) {
	background := metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)}
	for _, object := range c.graph.contentsOf(namespace) {
		if object.Deleting || !isDue(object) {
			continue
		}
		err := c.write(object, func(client metadata.ResourceInterface) error { return client.Delete(ctx, object.Name, background) })
		if err != nil && !apierrors.IsNotFound(err) {
			refusals = append(refusals, err)
		}
	}
	return refusals
}

// explain returns the conditions that say what a namespace waits for, with the namespace controller's reasons.
func explain(before []corev1.NamespaceCondition, left []*memstore.Record, refusals []error) (conditions []corev1.NamespaceCondition) {
	resources, finalizers, failures := map[string]int{}, map[string]int{}, map[string]int{}
	for _, object := range left {
		resources[object.Resource.Resource+"."+object.Resource.Group]++
		for _, finalizer := range object.Finalizers {
			finalizers[finalizer]++
		}
	}
	for _, refusal := range refusals {
		failures[refusal.Error()]++
	}
	add := func(kind corev1.NamespaceConditionType, fine, reason, lead, format string, counts map[string]int) {
		condition := corev1.NamespaceCondition{Type: kind, Status: corev1.ConditionFalse, Reason: fine, LastTransitionTime: metav1.Now()}
		var parts []string
		for _, name := range slices.Sorted(maps.Keys(counts)) {
			parts = append(parts, fmt.Sprintf(format, name, counts[name]))
		}
		if len(parts) > 0 {
			condition.Status, condition.Reason, condition.Message = corev1.ConditionTrue, reason, lead+strings.Join(parts, ", ")
		}
		for _, earlier := range before {
			if earlier.Type == kind && earlier.Status == condition.Status {
				condition.LastTransitionTime = earlier.LastTransitionTime
			}
		}
		conditions = append(conditions, condition)
	}
	add(corev1.NamespaceDeletionDiscoveryFailure, "ResourcesDiscovered", "", "", "", nil)
	add(corev1.NamespaceDeletionGVParsingFailure, "ParsedGroupVersions", "", "", "", nil)
	add(corev1.NamespaceDeletionContentFailure, "ContentDeleted", "ContentDeletionFailed", "Failed to delete all resource types: ", "%[1]s", failures)
	add(corev1.NamespaceContentRemaining, "ContentRemoved", "SomeResourcesRemain", "Some resources are remaining: ", "%s has %d resource instances", resources)
	add(corev1.NamespaceFinalizersRemaining, "ContentHasNoFinalizers", "SomeFinalizersRemain",
		"Some content in the namespace has finalizers remaining: ", "%s in %d resource instances", finalizers)
	return conditions
}
