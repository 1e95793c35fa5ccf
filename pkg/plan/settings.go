package plan

import (
	"cmp"
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
	"github.com/ironpool-dev/ironpool/internal/sdk/marks"
)

// assumedRelease stands in where nothing shows the controller's release, as before it has seen any pool.
// It has every stream, so it refuses no request and hides no move.
const assumedRelease = "5.0.0"

// settings are the node pool controller's, as far as the cluster shows them.
type settings struct {
	namespace string
	release   decision.Release
}

func (p *planner) findSettings(ctx context.Context) (found settings, err error) {
	if found.namespace, err = p.findNamespace(ctx); err != nil {
		return settings{}, err
	}
	found.release, err = p.findRelease(ctx)
	return found, err
}

func (p *planner) findNamespace(ctx context.Context) (string, error) {
	leases, err := p.kube.CoordinationV1().Leases("").List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + marks.Controller})
	if err != nil {
		return "", fmt.Errorf("find the node pool controller by its Lease: %w", err)
	}
	namespace, latest := metav1.NamespaceDefault, time.Time{}
	for _, lease := range leases.Items {
		renewed := ptr.Deref(lease.Spec.RenewTime, metav1.MicroTime{}).Time
		// It holds one in kube-system too, wherever it runs.
		if len(leases.Items) == 1 || (lease.Namespace != metav1.NamespaceSystem && !renewed.Before(latest)) {
			namespace, latest = lease.Namespace, renewed
		}
	}
	return namespace, nil
}

// findRelease asks the pools first, since only they show a release that the controller has from its flag.
func (p *planner) findRelease(ctx context.Context) (decision.Release, error) {
	pools, err := p.pools()
	if err != nil {
		return decision.Release{}, err
	}
	version, err := orNil(p.dynamic.Resource(decision.ClusterVersions).Get(ctx, "version", metav1.GetOptions{}))
	if err != nil && !apierrors.IsForbidden(err) {
		return decision.Release{}, err
	}
	ofCluster := decision.ReleaseOf(version)

	anyRendered, last := false, ""
	for _, pool := range pools {
		inEffect := meta.FindStatusCondition(pool.Status.Conditions, karpenterv1beta1.ConditionMachineConfigInEffect)
		isRendered := inEffect != nil && inEffect.Reason != karpenterv1beta1.ReasonNotRendered
		if isRendered && pool.Status.Release != "" {
			return decision.Release{Version: pool.Status.Release, Upgrading: ofCluster.Upgrading}, nil
		}
		anyRendered, last = anyRendered || isRendered, cmp.Or(last, pool.Status.Release)
	}
	switch {
	case version != nil:
		return ofCluster, nil
	case anyRendered:
		return decision.Release{}, nil // The controller works with no release, so streams are off.
	default:
		return decision.Release{Version: cmp.Or(last, assumedRelease)}, nil
	}
}
