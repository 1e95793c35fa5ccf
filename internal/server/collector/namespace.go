package collector

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

var namespaces = corev1.SchemeGroupVersion.WithResource("namespaces")

// emptyNamespace deletes what is in a terminating namespace, and lets it go once all of that is gone.
func (c *collector) emptyNamespace(ctx context.Context, record *memstore.Record) error {
	for _, object := range c.graph.contentsOf(record.Name) {
		if object.Deleting {
			continue
		}
		if err := c.remove(ctx, object, new(metav1.DeletePropagationBackground)); err != nil {
			return err
		}
	}
	if len(c.graph.contentsOf(record.Name)) > 0 {
		return nil
	}
	namespace, err := c.core.CoreV1().Namespaces().Get(ctx, record.Name, metav1.GetOptions{})
	if err != nil || namespace.UID != record.UID {
		return err
	}
	namespace.Spec.Finalizers = slices.DeleteFunc(
		namespace.Spec.Finalizers,
		func(name corev1.FinalizerName) bool { return name == corev1.FinalizerKubernetes },
	)
	_, err = c.core.CoreV1().Namespaces().Finalize(ctx, namespace, metav1.UpdateOptions{})
	return err
}
