package nodepool

import (
	"context"
	"encoding/json"
	"fmt"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	karpenterclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/karpenter/v1beta1"
)

// Update reads a pool, calls change on it, and sends only what that changed. After a conflict it starts again.
//
// It sends a merge patch, so with any client the other fields keep their spelling and their owner. A list that
// changes is sent whole. The Update of a client from ironpool.NewForConfig also keeps unknown fields inside lists.
func Update(ctx context.Context, pools karpenterclient.OpenshiftNodePoolInterface, name string,
	change func(*karpenterv1beta1.OpenshiftNodePool) error, options metav1.PatchOptions,
) (updated *karpenterv1beta1.OpenshiftNodePool, err error) {
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		stored, err := pools.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		changed := stored.DeepCopy()
		if err := change(changed); err != nil {
			return err
		}
		stored.ResourceVersion = "" // so that the patch has it, as its precondition
		patch, err := mergePatch(stored, changed)
		if err != nil {
			return err
		}
		updated, err = pools.Patch(ctx, name, types.MergePatchType, patch, options)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("update OpenshiftNodePool %q: %w", name, err)
	}
	return updated, nil
}

func mergePatch(from, to *karpenterv1beta1.OpenshiftNodePool) ([]byte, error) {
	before, err := json.Marshal(from)
	if err != nil {
		return nil, err
	}
	after, err := json.Marshal(to)
	if err != nil {
		return nil, err
	}
	return jsonpatch.CreateMergePatch(before, after)
}
