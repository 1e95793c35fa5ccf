package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	machineconfigurationv1 "github.com/ironpool-dev/ironpool/api/machineconfiguration/v1"
	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
)

// streams is for the cluster's OSImageStream. The Machine Config Operator moves every node whose
// MachineConfigPool follows the default, the control plane's too.
func (p *planner) streams(ctx context.Context, entry *Entry, applied *unstructured.Unstructured) error {
	causes := entry.changed("spec.defaultStream")
	if len(causes) == 0 {
		return nil
	}
	want, err := convert.To[machineconfigurationv1.OSImageStream](applied)
	if err != nil || (want.Spec.DefaultStream != "" && want.Spec.DefaultStream == want.Status.DefaultStream) {
		return err
	}
	count, err := p.countFollowers(ctx)
	stream := cmp.Or(want.Spec.DefaultStream, "the release's default")
	entry.add(Detail{
		Effect: RebootsNodes, Count: count, Fields: causes,
		Summary: fmt.Sprintf("reboots into %s the nodes of each MachineConfigPool that follows the default, master included, outside any budget", stream),
	})
	return err
}

// countFollowers counts the machines of the MachineConfigPools that name no stream, as far as it may read those.
func (p *planner) countFollowers(ctx context.Context) (count int, err error) {
	list, err := orNil(p.dynamic.Resource(decision.MachineConfigPools).List(ctx, metav1.ListOptions{}))
	if apierrors.IsForbidden(err) || (list == nil && err == nil) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	for _, configPool := range list.Items {
		stream, _, streamErr := unstructured.NestedString(configPool.Object, "spec", "osImageStream", "name")
		machines, _, countErr := unstructured.NestedInt64(configPool.Object, "status", "machineCount")
		if err := errors.Join(streamErr, countErr); err != nil {
			return 0, err
		}
		if stream == "" {
			count += int(machines)
		}
	}
	return count, nil
}
