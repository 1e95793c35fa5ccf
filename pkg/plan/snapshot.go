package plan

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	machineconfigurationv1 "github.com/ironpool-dev/ironpool/api/machineconfiguration/v1"
	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/sdk/marks"
)

// decide returns what the node pool controller would do with a pool once all the objects are applied.
func (p *planner) decide(ctx context.Context, pool *karpenterv1beta1.OpenshiftNodePool, live *karpv1.NodePool) (decision.Decision, error) {
	found, settingsErr := p.settings()
	claims, claimsErr := p.claims()
	nodes, nodesErr := p.nodes()
	if err := errors.Join(settingsErr, claimsErr, nodesErr); err != nil {
		return decision.Decision{}, err
	}
	return decision.Decide(decision.Snapshot{
		Pool:      pool,
		NodePool:  live,
		Claims:    claims[pool.Name],
		Nodes:     nodes[pool.Name],
		Release:   found.release,
		Namespace: found.namespace,
		Inputs:    lookups{ctx, p},
	})
}

// lookups answers a decision's questions from the planned objects, or else from the cluster.
type lookups struct {
	ctx context.Context
	p   *planner
}

// find returns nil if the object would not exist.
func (l lookups) find(resource schema.GroupVersionResource, kind, namespace, name string) (*unstructured.Unstructured, error) {
	return l.p.find(l.ctx, resource, objectKey{schema.GroupKind{Group: resource.Group, Kind: kind}, namespace, name})
}

// typed converts what find has returned.
func typed[T any](object *unstructured.Unstructured, err error) (*T, error) {
	if object == nil || err != nil {
		return nil, err
	}
	return convert.To[T](object)
}

func (l lookups) ConfigMap(namespace, name string) (*corev1.ConfigMap, error) {
	return typed[corev1.ConfigMap](l.find(corev1.SchemeGroupVersion.WithResource("configmaps"), "ConfigMap", namespace, name))
}

func (l lookups) Class(name string) (*unstructured.Unstructured, error) {
	return l.find(decision.Classes, marks.EC2Kind, "", name)
}

func (l lookups) MachineConfigPool(name string) (*unstructured.Unstructured, error) {
	found, err := l.find(decision.MachineConfigPools, "MachineConfigPool", "", name)
	if apierrors.IsForbidden(err) {
		return nil, decision.ErrHidden
	}
	return found, err
}

// UserData and Region are the controller's alone: a plan reads no Secret, and sees no flag.
func (lookups) UserData(string) (*corev1.Secret, error) { return nil, decision.ErrHidden }

func (lookups) Region() (string, error) { return "", decision.ErrHidden }

func (l lookups) Streams() (*machineconfigurationv1.OSImageStream, error) {
	streams := kinds.Named(kinds.OSImageStream).Resource()
	return typed[machineconfigurationv1.OSImageStream](l.find(streams, kinds.OSImageStream, "", machineconfigurationv1.SingletonName))
}

func (l lookups) IsHosted() (bool, error) {
	infrastructure, err := l.find(decision.Infrastructures, "Infrastructure", "", "cluster")
	if err != nil {
		return false, err
	}
	return decision.IsHosted(infrastructure)
}
