// Package fakescale gives the generated fake a pool's subresource scale. Its own tracker would answer with the pool.
package fakescale

import (
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/testing"
	"k8s.io/utils/ptr"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
)

// Reaction answers GetScale and UpdateScale from the pools in a tracker.
func Reaction(tracker testing.ObjectTracker) testing.ReactionFunc {
	return func(action testing.Action) (handled bool, answer runtime.Object, err error) {
		if action.GetSubresource() != "scale" {
			return false, nil, nil
		}
		switch action := action.(type) {
		case testing.GetActionImpl:
			answer, err = scale(tracker, action.Resource, action.Name, nil)
		case testing.UpdateActionImpl:
			wanted := action.Object.(*autoscalingv1.Scale)
			answer, err = scale(tracker, action.Resource, wanted.Name, new(int64(wanted.Spec.Replicas)))
		default:
			return false, nil, nil
		}
		return true, answer, err
	}
}

// scale sets a pool's replicas unless they are nil, and returns its Scale.
func scale(tracker testing.ObjectTracker, resource schema.GroupVersionResource, name string, replicas *int64) (runtime.Object, error) {
	stored, err := tracker.Get(resource, "", name)
	if err != nil {
		return nil, err
	}
	pool := stored.(*karpenterv1beta1.OpenshiftNodePool)
	if replicas != nil {
		pool.Spec.Replicas = replicas
		if err := tracker.Update(resource, pool, ""); err != nil {
			return nil, err
		}
	}
	return &autoscalingv1.Scale{
		ObjectMeta: metav1.ObjectMeta{Name: pool.Name, UID: pool.UID, ResourceVersion: pool.ResourceVersion},
		Spec:       autoscalingv1.ScaleSpec{Replicas: int32(ptr.Deref(pool.Spec.Replicas, 0))},
		Status:     autoscalingv1.ScaleStatus{Replicas: int32(ptr.Deref(pool.Status.Nodes, 0))},
	}, nil
}
