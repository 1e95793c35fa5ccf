package nodepool

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	corev1informers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
)

// bootSources reads what OpenShift publishes for new machines. Only pools of derived classes need it.
type bootSources struct {
	configPools *byName[*unstructured.Unstructured]
	images      *byName[*corev1.ConfigMap]
	stubs       *byName[*corev1.Secret]
}

func newBootSources(ctx context.Context, running *sync.WaitGroup, r *reconciler) bootSources {
	configPools := func(only func(*metav1.ListOptions)) cache.TypedSharedIndexInformer[*unstructured.Unstructured] {
		return newDynamicInformer(r.dynamic, decision.MachineConfigPools, "", only)
	}
	images := func(only func(*metav1.ListOptions)) cache.TypedSharedIndexInformer[*corev1.ConfigMap] {
		return corev1informers.NewTypedFilteredConfigMapInformer(r.Kube, decision.BootImagesNamespace, 0, nil, only)
	}
	stubs := func(only func(*metav1.ListOptions)) cache.TypedSharedIndexInformer[*corev1.Secret] {
		return corev1informers.NewTypedFilteredSecretInformer(r.Kube, decision.UserDataNamespace, 0, nil, only)
	}
	core := corev1.SchemeGroupVersion
	return bootSources{
		configPools: newByName(ctx, running, r, decision.MachineConfigPools, "", configPools),
		images:      newByName(ctx, running, r, core.WithResource("configmaps"), decision.BootImagesNamespace, images),
		stubs:       newByName(ctx, running, r, core.WithResource("secrets"), decision.UserDataNamespace, stubs),
	}
}
