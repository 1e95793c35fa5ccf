// Package rollout verifies that Karpenter replaces the nodes of a pool: Record them, make a change,
// then Wait. It reads only Karpenter's objects, so it also works on a plain NodePool.
package rollout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/awslabs/operatorpkg/status"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/ironpool-dev/ironpool/internal/fleet/drift"
	"github.com/ironpool-dev/ironpool/internal/sdk/await"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

// The ways in which a rollout fails. When the context ends, Wait's error wraps the context's and
// ErrTimeout, and ErrOldNodesRemain too if some do. ErrLowerVersion compares the oldest new version with the newest old one.
// The Options say when Wait fails with ErrNoDrift, ErrBlocked, ErrSameVersion and ErrUnreadableVersion.
var (
	ErrNoNodes           = errors.New("the pool has no nodes")
	ErrNoDrift           = errors.New("no node has drifted, so none will be replaced")
	ErrOldNodesRemain    = errors.New("old nodes remain")
	ErrBlocked           = errors.New("the budgets allow no replacement")
	ErrTimeout           = errors.New("it did not finish in time")
	ErrLowerVersion      = errors.New("the new nodes run a lower RHCOS version")
	ErrSameVersion       = errors.New("the new nodes run no newer RHCOS version")
	ErrWrongStream       = errors.New("a new node is not on the stream that was asked for")
	ErrUnreadableVersion = errors.New("a node's RHCOS version cannot be read")
)

// Clients are what a rollout reads through. It writes nothing.
type Clients struct {
	Karpenter karpenter.Interface
	Core      corev1client.CoreV1Interface
}

// Node is a node as a Report shows it.
type Node struct {
	Name    string `json:"name"`
	OSImage string `json:"osImage"`
}

// Snapshot holds the nodes of a pool that are to be replaced.
type Snapshot struct {
	pool   string
	claims []karpv1.NodeClaim
	nodes  []corev1.Node
}

// Record notes all the nodes of a pool. Call it before the change.
func Record(ctx context.Context, clients Clients, pool string) (*Snapshot, error) {
	now, err := lookAtNodes(ctx, clients, pool)
	if err != nil {
		return nil, fmt.Errorf("record NodePool %q: %w", pool, err)
	}
	return &Snapshot{pool, now.claims, now.nodes}, nil
}

// RecordOutdated notes only the nodes that have drifted or carry an outdated hash. Call it after the
// change. It gives the change Options.DriftTimeout to show, and then fails with ErrNoDrift.
func RecordOutdated(ctx context.Context, clients Clients, pool string, options Options) (*Snapshot, error) {
	snapshot := &Snapshot{pool: pool}
	deadline := time.Now().Add(options.driftTimeout())
	err := await.Every(ctx, interval, func(ctx context.Context) (bool, error) {
		now, err := lookAtNodes(ctx, clients, pool)
		// Karpenter marks claims one by one, so the first look that finds some is followed by another.
		settled := len(snapshot.claims) > 0
		if err != nil && (!settled || !errors.Is(err, ErrNoNodes)) {
			return false, err
		}
		snapshot.addOutdated(now)
		if len(snapshot.claims) == 0 && time.Now().After(deadline) {
			return false, ErrNoDrift
		}
		return settled, nil
	})
	if err != nil {
		return nil, fmt.Errorf("record the outdated nodes of NodePool %q: %w", pool, err)
	}
	return snapshot, nil
}

func (s *Snapshot) addOutdated(now view) {
	for _, claim := range now.claims {
		if now.drift.IsOutdated(&claim) && !slices.ContainsFunc(s.claims, func(c karpv1.NodeClaim) bool { return c.UID == claim.UID }) {
			s.claims = append(s.claims, claim)
			if node := now.node(&claim); node != nil {
				s.nodes = append(s.nodes, *node)
			}
		}
	}
}

// view is one look at a pool.
type view struct {
	pool   *karpv1.NodePool
	claims []karpv1.NodeClaim
	nodes  []corev1.Node
	drift  drift.Judge
}

func look(ctx context.Context, clients Clients, pool string) (view, error) {
	nodePool, err := clients.Karpenter.NodePools().Get(ctx, pool, metav1.GetOptions{})
	if err != nil {
		return view{}, err
	}
	ofPool := metav1.ListOptions{LabelSelector: labels.Set{karpv1.NodePoolLabelKey: pool}.String()}
	claims, err := clients.Karpenter.NodeClaims().List(ctx, ofPool)
	if err != nil {
		return view{}, err
	}
	nodes, err := clients.Core.Nodes().List(ctx, ofPool)
	if err != nil {
		return view{}, err
	}
	return view{pool: nodePool, claims: claims.Items, nodes: nodes.Items, drift: drift.Against(nodePool)}, nil
}

func lookAtNodes(ctx context.Context, clients Clients, pool string) (view, error) {
	now, err := look(ctx, clients, pool)
	if err == nil && (len(now.claims) == 0 || len(now.nodes) == 0) {
		err = ErrNoNodes
	}
	return now, err
}

func (v view) node(claim *karpv1.NodeClaim) *corev1.Node {
	if i := slices.IndexFunc(v.nodes, func(node corev1.Node) bool { return node.Name == claim.Status.NodeName }); i >= 0 {
		return &v.nodes[i]
	}
	return nil
}

func holds(claim *karpv1.NodeClaim, condition string) bool {
	return claim.StatusConditions(status.WithObservedOnly()).IsTrue(condition)
}
