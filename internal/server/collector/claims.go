package collector

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ironpool-dev/ironpool/internal/server/builtin"
	"github.com/ironpool-dev/ironpool/internal/server/memstore"
)

// releaseClaim lets a deleted claim go once no pod runs with it. Else it would hold up its owner's deletion, or its namespace's, for good.
func (c *collector) releaseClaim(ctx context.Context, claim *memstore.Record) error {
	pods, err := c.core.CoreV1().Pods(claim.Namespace).List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName!="})
	if err != nil {
		return err
	}
	for _, pod := range pods.Items {
		for _, volume := range pod.Spec.Volumes {
			if source := volume.PersistentVolumeClaim; source != nil && source.ClaimName == claim.Name {
				// A conflict is tried again, and not logged.
				return apierrors.NewConflict(claim.Resource, claim.Name, fmt.Errorf("pod %s uses it", pod.Name))
			}
		}
	}
	others := slices.DeleteFunc(slices.Clone(claim.Finalizers), func(name string) bool { return name == builtin.ClaimProtection })
	return c.edit(ctx, claim, claim.Owners, others)
}
