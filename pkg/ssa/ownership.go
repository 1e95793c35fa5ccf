package ssa

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"

	"github.com/ironpool-dev/ironpool/internal/sdk/await"
)

// MoveOwnership gives the apply manager named to the fields that the managers from got by Create, Update
// or Patch. Its next apply can then change them without force, and removes those that it leaves out.
// object only says which object is meant. If there is nothing to move, nothing is written.
func (c *Client) MoveOwnership(ctx context.Context, object *unstructured.Unstructured, to string, from ...string) error {
	client, _, err := c.locate(ctx, object)
	if err == nil {
		err = await.RetryStale(func() error {
			live, err := client.Get(ctx, object.GetName(), metav1.GetOptions{})
			if err != nil {
				return err
			}
			patch, err := csaupgrade.UpgradeManagedFieldsPatch(live, sets.New(from...), to)
			if err == nil && patch != nil {
				_, err = client.Patch(ctx, object.GetName(), types.JSONPatchType, patch, metav1.PatchOptions{})
			}
			return err
		})
	}
	if err != nil {
		return fmt.Errorf("move the fields of %s %q to %q: %w", object.GetKind(), object.GetName(), to, err)
	}
	return nil
}
