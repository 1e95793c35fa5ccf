package nodepool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	corev1informers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	machineconfigurationv1 "github.com/ironpool-dev/ironpool/api/machineconfiguration/v1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	machineconfigurationinformers "github.com/ironpool-dev/ironpool/informers/externalversions/machineconfiguration/v1"
	"github.com/ironpool-dev/ironpool/internal/fleet/controller"
	"github.com/ironpool-dev/ironpool/internal/fleet/decision"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/pkg/osstream"
)

const (
	byConfigMap = "configmap"
	// byStream indexes a pool under the stream that it asks for or runs, or "" if the default decides.
	byStream = "stream"
	// byEC2 indexes a pool under whether its class is an EC2NodeClass.
	byEC2 = "ec2"
)

// inputs are the caches that a pool's stream is resolved from. A change wakes the pools that it affects.
type inputs struct {
	namespace    string
	fixedRelease string
	queue        interface{ Add(pool string) }
	pools        cache.TypedIndexer[*karpenterv1beta1.OpenshiftNodePool]

	nodes      cache.TypedSharedIndexInformer[*corev1.Node]
	configMaps *source[*corev1.ConfigMap]
	streams    *source[*machineconfigurationv1.OSImageStream]
	versions   *source[*unstructured.Unstructured]
}

func poolIndexers() cache.TypedIndexers[*karpenterv1beta1.OpenshiftNodePool] {
	return cache.TypedIndexers[*karpenterv1beta1.OpenshiftNodePool]{
		byConfigMap: func(pool *karpenterv1beta1.OpenshiftNodePool) (names []string, _ error) {
			for _, reference := range pool.Spec.Config {
				names = append(names, reference.Name)
			}
			return names, nil
		},
		byClass: func(pool *karpenterv1beta1.OpenshiftNodePool) ([]string, error) {
			return []string{pool.Spec.Template.Spec.NodeClassRef.Name}, nil
		},
		byEC2: func(pool *karpenterv1beta1.OpenshiftNodePool) ([]string, error) {
			return []string{strconv.FormatBool(decision.IsEC2(pool.Spec.Template.Spec.NodeClassRef))}, nil
		},
		byStream: func(pool *karpenterv1beta1.OpenshiftNodePool) ([]string, error) {
			return []string{cmp.Or(pool.Spec.OSImageStream.Name, pool.Status.OSImageStream.Name)}, nil
		},
	}
}

func watchInputs(ctx context.Context, running *sync.WaitGroup, r *reconciler, cs versioned.Interface, release string) (*inputs, error) {
	versions := newDynamicInformer(r.dynamic, decision.ClusterVersions, "", nil)
	in := &inputs{
		namespace:    r.Namespace,
		fixedRelease: release,
		queue:        r.queue,
		pools:        r.pools.GetTypedIndexer(),
		nodes: corev1informers.NewTypedFilteredNodeInformer(r.Kube, 0, cache.TypedIndexers[*corev1.Node]{byPool: poolOf[*corev1.Node]},
			func(options *metav1.ListOptions) { options.LabelSelector = karpv1.NodePoolLabelKey }),
		configMaps: newSource(
			corev1.SchemeGroupVersion.WithResource("configmaps"),
			corev1informers.NewTypedConfigMapInformer(r.Kube, r.Namespace, 0, nil),
		),
		streams: newSource(kinds.Named(kinds.OSImageStream).Resource(),
			machineconfigurationinformers.NewTypedOSImageStreamInformer(cs, 0, nil)),
		versions: newSource(decision.ClusterVersions, versions),
	}
	err := errors.Join(
		r.Health.Require(ctx, "Nodes", in.nodes),
		controller.OnChange(in.nodes, in.nodeChanged),
		controller.OnChange(in.configMaps.informer, in.configMapChanged),
		controller.OnChange(in.streams.informer, in.streamsChanged),
		controller.OnChange(in.versions.informer, in.versionChanged),
		in.configMaps.start(ctx, running, r.Config, in.wakeAll),
		in.streams.start(ctx, running, r.Config, in.wakeAll),
	)
	if err == nil && release == "" {
		err = in.versions.start(ctx, running, r.Config, in.wakeAll)
	}
	if err != nil {
		return nil, err
	}
	return in, controller.Start(ctx, running, in.nodes)
}

func (in *inputs) nodeChanged(old, current *corev1.Node) {
	if old != nil && current != nil && old.Status.NodeInfo.OSImage == current.Status.NodeInfo.OSImage &&
		old.Labels[karpv1.NodePoolLabelKey] == current.Labels[karpv1.NodePoolLabelKey] {
		return // a heartbeat
	}
	for _, node := range []*corev1.Node{old, current} {
		if node != nil {
			in.queue.Add(node.Labels[karpv1.NodePoolLabelKey])
		}
	}
}

func (in *inputs) configMapChanged(old, current *corev1.ConfigMap) {
	switch configMap := cmp.Or(current, old); {
	case old != nil && current != nil && reflect.DeepEqual(old.Data, current.Data) && reflect.DeepEqual(old.BinaryData, current.BinaryData):
	case configMap == nil || configMap.Name == decision.BootImagesName:
		in.wakeAll()
	default:
		in.wake(byConfigMap, configMap.Name)
	}
}

func (in *inputs) streamsChanged(old, current *machineconfigurationv1.OSImageStream) {
	oldDefault, oldAvailable := decision.Offered(old)
	newDefault, newAvailable := decision.Offered(current)
	has := func(available []string, stream string) bool {
		return available == nil || slices.Contains(available, stream)
	}
	changed := oldDefault != newDefault
	for _, stream := range []string{osstream.RHEL9, osstream.RHEL10, osstream.CentOS10} {
		if has(oldAvailable, stream) != has(newAvailable, stream) {
			changed = true
			in.wake(byStream, stream)
		}
	}
	if changed {
		in.wake(byStream, "")
	}
	if oldDefault != newDefault {
		in.wake(byEC2, "true") // a MachineConfigPool may follow the default
	}
}

func (in *inputs) wake(index, value string) {
	names, err := in.pools.IndexKeys(index, value)
	if err != nil {
		klog.ErrorS(err, "Cannot find the pools to wake", "index", index)
	}
	for _, pool := range names {
		in.queue.Add(pool)
	}
}

func (in *inputs) wakeAll() {
	for _, pool := range in.pools.ListKeys() {
		in.queue.Add(pool)
	}
}

func (in *inputs) release() decision.Release {
	if in.fixedRelease != "" || !in.versions.served.Load() {
		return decision.Release{Version: in.fixedRelease}
	}
	version, err := in.versions.get("", "version")
	if err != nil {
		return decision.Release{Unknown: err}
	}
	return decision.ReleaseOf(version)
}

func (in *inputs) versionChanged(old, current *unstructured.Unstructured) {
	// The two are printed, since equal errors are not the same value.
	if fmt.Sprint(decision.ReleaseOf(old)) != fmt.Sprint(decision.ReleaseOf(current)) {
		in.wakeAll()
	}
}
