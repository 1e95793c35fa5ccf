package nodepool

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	machineconfigurationv1 "github.com/ironpool-dev/ironpool/api/machineconfiguration/v1"
	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
)

// snapshot gathers what a pool's decision depends on. live is the NodePool of its name, or nil.
func (r *reconciler) snapshot(ctx context.Context, pool *karpenterv1beta1.OpenshiftNodePool, live *karpv1.NodePool) (decision.Snapshot, error) {
	claims, claimsErr := r.claims.GetTypedIndexer().ByTypedIndex(byPool, pool.Name)
	nodes, nodesErr := r.inputs.nodes.GetTypedIndexer().ByTypedIndex(byPool, pool.Name)
	return decision.Snapshot{
		Pool:      pool,
		NodePool:  live,
		Claims:    claims,
		Nodes:     nodes,
		Release:   r.inputs.release(),
		Namespace: r.Namespace,
		Inputs:    lookups{ctx: ctx, r: r, isNew: live == nil},

		HadWrongMarks: r.wrongMarks.areRecent(pool.Name),
	}, errors.Join(claimsErr, nodesErr)
}

// lookups answers a decision's questions during one sync, from the caches where it can.
type lookups struct {
	ctx context.Context
	r   *reconciler
	// isNew says that the pool has no NodePool yet.
	isNew bool
}

func (l lookups) ConfigMap(namespace, configMapName string) (*corev1.ConfigMap, error) {
	if namespace != l.r.Namespace {
		return l.r.boot.images.get(configMapName)
	}
	return l.r.inputs.configMaps.get(namespace, configMapName)
}

// Class asks the server about a new pool's class. On the word of a stale cache, its NodePool would launch from a base itself.
func (l lookups) Class(className string) (*unstructured.Unstructured, error) {
	if l.isNew {
		return l.read(decision.Classes, className)
	}
	return l.r.classes.all.get("", className)
}

func (l lookups) MachineConfigPool(poolName string) (*unstructured.Unstructured, error) {
	return l.r.boot.configPools.get(poolName)
}

func (l lookups) UserData(secretName string) (*corev1.Secret, error) {
	return l.r.boot.stubs.get(secretName)
}

func (l lookups) Streams() (*machineconfigurationv1.OSImageStream, error) {
	return l.r.inputs.streams.get("", machineconfigurationv1.SingletonName)
}

func (l lookups) Region() (string, error) { return l.r.region, nil }

func (l lookups) IsHosted() (bool, error) {
	infrastructure, err := l.read(decision.Infrastructures, "cluster")
	if err != nil {
		return false, err
	}
	return decision.IsHosted(infrastructure)
}

// read returns nil if the server has no such object.
func (l lookups) read(resource schema.GroupVersionResource, objectName string) (*unstructured.Unstructured, error) {
	object, err := l.r.dynamic.Resource(resource).Get(l.ctx, objectName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return object, err
}
