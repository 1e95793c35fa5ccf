package nodepool

import (
	"errors"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/fleet/controller"
	"github.com/ironpool-dev/ironpool/internal/fleet/disruption"
	"github.com/ironpool-dev/ironpool/pkg/nodepool"
)

var (
	gaugeReady    = controller.NewGauge("ironpool_pool_ready", "Whether the pool's current spec is Ready.", "pool")
	gaugeOutdated = controller.NewGauge("ironpool_pool_outdated_nodes", "How many of the pool's nodes are to be replaced.", "pool")
	gaugeBlocked  = controller.NewGauge("ironpool_pool_rollout_blocked", "Whether the pool has outdated nodes, and none may go now.", "pool")
	gaugeWrong    = controller.NewGauge("ironpool_pool_wrong_stream", "Whether the pool's current nodes run another stream than it asks for.", "pool")
)

func (r *reconciler) reportGauges(scrape controller.Scrape) {
	for _, cached := range r.pools.GetStore().List() {
		pool := cached.(*karpenterv1beta1.OpenshiftNodePool)
		outdated := int(ptr.Deref(pool.Status.OutdatedNodes, 0))
		scrape.SetBool(gaugeReady, pool.Name, nodepool.IsReady(pool))
		scrape.Set(gaugeOutdated, pool.Name, outdated)
		scrape.SetBool(gaugeBlocked, pool.Name, outdated > 0 && r.isRolloutBlocked(pool.Name))
		scrape.SetBool(gaugeWrong, pool.Name, isOnWrongStream(pool))
	}
}

func (r *reconciler) isRolloutBlocked(poolName string) bool {
	nodePool, nodePoolErr := fromCache(r.nodePools, "", poolName)
	claims, claimsErr := r.claims.GetTypedIndexer().ByTypedIndex(byPool, poolName)
	nodes, nodesErr := r.inputs.nodes.GetTypedIndexer().ByTypedIndex(byPool, poolName)
	if err := errors.Join(nodePoolErr, claimsErr, nodesErr); err != nil {
		klog.ErrorS(err, "Cannot tell whether a rollout is blocked", "pool", poolName)
		return false
	}
	pool := disruption.Pool{NodePool: nodePool, Claims: claims, Nodes: nodes}
	return nodePool != nil && pool.Pace(pool.Outdated()).AtOnce == 0
}

func isOnWrongStream(pool *karpenterv1beta1.OpenshiftNodePool) bool {
	inEffect := meta.FindStatusCondition(pool.Status.Conditions, karpenterv1beta1.ConditionMachineConfigInEffect)
	return inEffect != nil && (inEffect.Reason == karpenterv1beta1.ReasonWrongStream || inEffect.Reason == karpenterv1beta1.ReasonClassDecides)
}
