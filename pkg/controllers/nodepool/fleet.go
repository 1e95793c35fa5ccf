package nodepool

import (
	"cmp"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/marks"
	"github.com/ironpool-dev/ironpool/pkg/osstream"
)

// fleet is a pool's machines, as the caches have them.
type fleet struct {
	claims []*karpv1.NodeClaim
	// nodes are those that have reported an OS, by name.
	nodes []*corev1.Node
	// observed is the stream that most of them run, or last ran.
	observed string
}

func (r *reconciler) fleetOf(pool *karpenterv1beta1.OpenshiftNodePool) (fleet, error) {
	claims, claimsErr := r.claims.GetTypedIndexer().ByTypedIndex(byPool, pool.Name)
	nodes, nodesErr := r.inputs.nodes.GetTypedIndexer().ByTypedIndex(byPool, pool.Name)
	nodes = slices.DeleteFunc(nodes, func(node *corev1.Node) bool { return node.Status.NodeInfo.OSImage == "" })
	slices.SortFunc(nodes, func(a, b *corev1.Node) int { return cmp.Compare(a.Name, b.Name) })
	osImages := make([]string, len(nodes))
	for i, node := range nodes {
		osImages[i] = node.Status.NodeInfo.OSImage
	}
	observed := osstream.Observe(osImages, pool.Status.OSImageStream.Name)
	return fleet{claims: claims, nodes: nodes, observed: observed}, errors.Join(claimsErr, nodesErr)
}

// cameUpWrong says whether the nodes are on the observed stream by accident. They are not if some
// were launched for it, as when a move is taken back.
func (f fleet) cameUpWrong(rendered, requested string) bool {
	if rendered == "" || f.observed == rendered {
		return false
	}
	if requested != "" {
		return requested == rendered
	}
	return len(f.claims) > 0 && !slices.ContainsFunc(f.claims, func(claim *karpv1.NodeClaim) bool {
		launchedFor := claim.Labels[karpenterv1beta1.LabelOSStream]
		return launchedFor == f.observed || launchedFor == ""
	})
}

// outdated counts the claims that Karpenter is to replace.
func (f fleet) outdated(nodePool *karpv1.NodePool) (count int) {
	nodePool = marks.WithOwnHash(nodePool)
	for _, claim := range f.claims {
		if marks.Outdated(nodePool, claim) {
			count++
		}
	}
	return count
}

// current returns the nodes that are to stay.
func (f fleet) current(nodePool *karpv1.NodePool) []*corev1.Node {
	nodePool = marks.WithOwnHash(nodePool)
	claims := map[string]*karpv1.NodeClaim{}
	for _, claim := range f.claims {
		claims[claim.Status.ProviderID] = claim
	}
	return slices.DeleteFunc(slices.Clone(f.nodes), func(node *corev1.Node) bool {
		if claim := claims[node.Spec.ProviderID]; claim != nil && node.Spec.ProviderID != "" {
			return marks.Outdated(nodePool, claim)
		}
		return node.DeletionTimestamp != nil || marks.HasOldHash(nodePool, node)
	})
}

// streamsByProviderID returns the stream that each machine runs, where that can be told.
func (f fleet) streamsByProviderID() map[string]string {
	streams := map[string]string{}
	for _, node := range f.nodes {
		if version, err := osstream.ParseOSImage(node.Status.NodeInfo.OSImage); err == nil {
			streams[node.Spec.ProviderID] = version.Stream()
		}
	}
	return streams
}
