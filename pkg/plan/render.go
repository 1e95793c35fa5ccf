package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	machineconfigurationv1 "github.com/ironpool-dev/ironpool/api/machineconfiguration/v1"
	"github.com/ironpool-dev/ironpool/internal/convert"
	"github.com/ironpool-dev/ironpool/internal/marks"
	"github.com/ironpool-dev/ironpool/internal/rendering"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
	"github.com/ironpool-dev/ironpool/pkg/osstream"
)

// settings are the node pool controller's, as far as the cluster shows them.
type settings struct {
	namespace string
	// release is "" if streams are off, or nothing tells.
	release string
}

func (p *planner) findSettings(ctx context.Context) (settings, error) {
	found := settings{namespace: metav1.NamespaceDefault}
	leases, err := p.kube.CoordinationV1().Leases("").List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + marks.Controller})
	if err != nil {
		return found, fmt.Errorf("find the node pool controller by its Lease: %w", err)
	}
	var latest time.Time
	for _, lease := range leases.Items {
		renewed := ptr.Deref(lease.Spec.RenewTime, metav1.MicroTime{}).Time
		// It holds one in kube-system too, wherever it runs.
		if len(leases.Items) == 1 || (lease.Namespace != metav1.NamespaceSystem && !renewed.Before(latest)) {
			found.namespace, latest = lease.Namespace, renewed
		}
	}
	pools, err := p.cs.KarpenterV1beta1().OpenshiftNodePools().List(ctx, metav1.ListOptions{})
	if err != nil {
		return found, err
	}
	for _, pool := range pools.Items {
		if found.release = pool.Status.Release; found.release != "" {
			return found, nil
		}
	}
	clusterVersions := schema.GroupVersionResource{Group: "config.openshift.io", Version: "v1", Resource: "clusterversions"}
	version, err := orNil(p.dynamic.Resource(clusterVersions).Get(ctx, "version", metav1.GetOptions{}))
	if err == nil && version != nil {
		found.release, _, err = unstructured.NestedString(version.Object, "status", "desired", "version")
	}
	return found, err
}

// render returns the NodePool that the controller would write. moves says that the nodes are replaced
// for a stream or a config, by a name or a hash that only the controller can work out.
func (p *planner) render(
	ctx context.Context,
	want *karpenterv1beta1.OpenshiftNodePool,
	live *karpv1.NodePool,
) (next *karpv1.NodePool, moves bool, err error) {
	last, class := karpenter.MachineOf(live), want.Spec.Template.Spec.NodeClassRef
	machine, err := p.resolve(ctx, want, last)
	if err != nil {
		return nil, false, err
	}
	requested := want.Spec.OSImageStream.Name
	isEC2 := class.Group == marks.EC2Group && class.Kind == marks.EC2Kind
	isBase := false
	if isEC2 {
		if isBase, err = p.isBase(ctx, class.Name); err != nil {
			return nil, false, err
		}
	}
	additions := last
	switch {
	case live == nil:
	case isBase && rendering.DerivedStream(live.Spec.Template.Spec.NodeClassRef.Name, class.Name) != "":
		want = want.DeepCopy()
		want.Spec.Template.Spec.NodeClassRef.Name = live.Spec.Template.Spec.NodeClassRef.Name
		moves = requested != "" && requested != last.Stream
	case !isBase && (isEC2 || class.Kind == karpenterv1beta1.KindOpenshiftEC2NodeClass): // the class decides what boots
	case last.ConfigHash != "":
		additions = cmp.Or(machine, last)
	case machine.Stream != "":
		observed, err := p.observedStream(ctx, want)
		if err != nil {
			return nil, false, err
		}
		moves = (requested != "" && requested != observed) || (!isBase && len(want.Spec.Config) > 0)
	}

	if live != nil && additions == last {
		like, err := rendering.Like(want, live)
		if err != nil {
			return nil, false, err
		}
		if next, err = convert.To[karpv1.NodePool](like); err != nil || next.Hash() == live.Hash() {
			return next, moves, err
		}
	}
	next, err = karpenter.ToNodePool(want, additions)
	return next, moves, err
}

// resolve fails on a stream or a config that cannot be used. With no release it returns nothing.
func (p *planner) resolve(
	ctx context.Context,
	want *karpenterv1beta1.OpenshiftNodePool,
	last karpenter.Machine,
) (machine karpenter.Machine, err error) {
	request := osstream.Request{Requested: want.Spec.OSImageStream.Name, Observed: last.Stream, Release: want.Status.Release}
	if request.Requested == "" && len(want.Spec.Config) == 0 && last.ConfigHash == "" {
		return machine, nil
	}
	found, err := p.settings()
	if err != nil {
		return machine, err
	}
	var configs []string
	var faults []error
	for _, reference := range want.Spec.Config {
		config, err := p.config(ctx, found.namespace, reference.Name)
		runc := false
		if err == nil {
			runc, err = osstream.UsesRunc(config)
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("ConfigMap %s/%s: %w", found.namespace, reference.Name, err))
		}
		configs, request.UsesRunc = append(configs, config), request.UsesRunc || runc
	}
	if request.Release = cmp.Or(request.Release, found.release); request.Release == "" {
		return machine, errors.Join(faults...)
	}
	singleton, err := orNil(p.cs.MachineconfigurationV1().OSImageStreams().Get(ctx, machineconfigurationv1.SingletonName, metav1.GetOptions{}))
	if err != nil {
		return machine, err
	}
	request.Default, request.Available = rendering.Offered(singleton)
	machine.Stream, err = osstream.Resolve(request)
	if err := errors.Join(append(faults, err)...); err != nil {
		return machine, err
	}
	machine.ConfigHash, err = osstream.ConfigHash(request.Release, machine.Stream, configs...)
	return machine, err
}

func (p *planner) config(ctx context.Context, namespace, name string) (_ string, err error) {
	var configMap *corev1.ConfigMap
	if planned := p.planned[objectKey{"ConfigMap", namespace, name}]; planned != nil {
		configMap, err = convert.To[corev1.ConfigMap](planned)
	} else {
		configMap, err = orNil(p.kube.CoreV1().ConfigMaps(namespace).Get(ctx, name, metav1.GetOptions{}))
	}
	if err != nil {
		return "", err
	}
	return rendering.ConfigOf(configMap)
}

// isBase says whether the controller derives classes from an EC2NodeClass.
func (p *planner) isBase(ctx context.Context, name string) (_ bool, err error) {
	class := p.planned[objectKey{kind: marks.EC2Kind, name: name}]
	if class == nil {
		classes := schema.GroupVersionResource{Group: marks.EC2Group, Version: "v1", Resource: "ec2nodeclasses"}
		class, err = orNil(p.dynamic.Resource(classes).Get(ctx, name, metav1.GetOptions{}))
	}
	return class != nil && class.GetAnnotations()[karpenterv1beta1.AnnotationMachineConfigPools] != "", err
}

func (p *planner) observedStream(ctx context.Context, pool *karpenterv1beta1.OpenshiftNodePool) (string, error) {
	nodes, err := p.kube.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: labels.Set{karpv1.NodePoolLabelKey: pool.Name}.String()})
	if err != nil {
		return "", err
	}
	var images []string
	for _, node := range nodes.Items {
		images = append(images, node.Status.NodeInfo.OSImage)
	}
	return osstream.Observe(images, pool.Status.OSImageStream.Name), nil
}
