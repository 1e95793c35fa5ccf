package decision

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/fleet/drift"
	"github.com/ironpool-dev/ironpool/pkg/osstream"
)

// Fleet is a pool's machines.
type Fleet struct {
	claims []*karpv1.NodeClaim
	// nodes are those that have reported an OS, by name.
	nodes []*corev1.Node
	// observed is the stream that most of them run, or last ran.
	observed string
}

func fleetOf(snapshot Snapshot, record Record) Fleet {
	nodes := slices.DeleteFunc(slices.Clone(snapshot.Nodes), func(node *corev1.Node) bool { return node.Status.NodeInfo.OSImage == "" })
	slices.SortFunc(nodes, func(a, b *corev1.Node) int { return cmp.Compare(a.Name, b.Name) })
	osImages := make([]string, len(nodes))
	for i, node := range nodes {
		osImages[i] = node.Status.NodeInfo.OSImage
	}
	lastRan := cmp.Or(snapshot.Pool.Status.OSImageStream.Name, record.Running)
	return Fleet{claims: snapshot.Claims, nodes: nodes, observed: osstream.Observe(osImages, lastRan)}
}

// hashOf returns the hash of the template that a claim was launched from.
func hashOf(claim *karpv1.NodeClaim) string {
	return claim.Annotations[karpv1.NodePoolHashAnnotationKey]
}

func (f Fleet) hasClaimOf(template Template) bool {
	return slices.ContainsFunc(f.claims, func(claim *karpv1.NodeClaim) bool { return hashOf(claim) == template.Hash })
}

// cameUpWrong says whether the nodes are on the observed stream by accident. They are not if some
// were launched for it, as when a move is taken back.
func (f Fleet) cameUpWrong(rendered, requested string) bool {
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

// current returns the nodes that are to stay.
func (f Fleet) current(nodePool *karpv1.NodePool) []*corev1.Node {
	judge := drift.Against(nodePool)
	claims := map[string]*karpv1.NodeClaim{}
	for _, claim := range f.claims {
		claims[claim.Status.ProviderID] = claim
	}
	return slices.DeleteFunc(slices.Clone(f.nodes), func(node *corev1.Node) bool {
		if claim := claims[node.Spec.ProviderID]; claim != nil && node.Spec.ProviderID != "" {
			return judge.IsOutdated(claim)
		}
		return node.DeletionTimestamp != nil || judge.HasOtherTemplate(node)
	})
}

// streamsByProviderID returns the stream that each machine runs, where that can be told.
func (f Fleet) streamsByProviderID() map[string]string {
	streams := map[string]string{}
	for _, node := range f.nodes {
		if version, err := osstream.ParseOSImage(node.Status.NodeInfo.OSImage); err == nil {
			streams[node.Spec.ProviderID] = version.Stream()
		}
	}
	return streams
}
