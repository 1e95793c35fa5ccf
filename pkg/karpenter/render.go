package karpenter

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/sdk/marks"
)

const (
	nodePoolKind = "NodePool"
)

// Machine is the operating system that a pool's nodes get. The zero value says nothing about it.
type Machine struct {
	// Stream becomes the template's label LabelOSStream.
	Stream string
	// ConfigHash becomes the template's annotation AnnotationConfigHash.
	ConfigHash string
}

// MachineOf returns the Machine that a NodePool was last rendered with. It accepts nil.
func MachineOf(nodePool *karpv1.NodePool) Machine {
	if nodePool == nil {
		return Machine{}
	}
	template := nodePool.Spec.Template
	return Machine{template.Labels[karpenterv1beta1.LabelOSStream], template.Annotations[karpenterv1beta1.AnnotationConfigHash]}
}

// Render returns the NodePool for a pool, owned by it if it has a UID. The result is unstructured
// because Karpenter's structs would drop `budgets: []` and respell durations.
func Render(pool *karpenterv1beta1.OpenshiftNodePool, machine Machine) (*unstructured.Unstructured, error) {
	spec := pool.Spec.DeepCopy()
	spec.OSImageStream, spec.Config = karpenterv1beta1.OSImageStreamReference{}, nil

	keepLargeValues(spec.Limits)

	metadata := &spec.Template.Metadata
	set(&metadata.Labels, karpenterv1beta1.LabelGlobalPullSecret, "true")
	set(&metadata.Labels, karpenterv1beta1.LabelOSStream, machine.Stream)
	set(&metadata.Annotations, karpenterv1beta1.AnnotationConfigHash, machine.ConfigHash)

	class := &spec.Template.Spec.NodeClassRef
	read := marks.KarpentersClass(schema.GroupKind{Group: class.Group, Kind: class.Kind})
	class.Group, class.Kind = read.Group, read.Kind

	// Karpenter requires these two, where our CRD has defaults.
	if spec.Template.Spec.Requirements == nil {
		spec.Template.Spec.Requirements = []karpenterv1beta1.Requirement{}
	}
	if spec.Disruption.ConsolidateAfter == "" {
		spec.Disruption.ConsolidateAfter = "0s"
	}

	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(spec)
	if err != nil {
		return nil, fmt.Errorf("render OpenshiftNodePool %q: %w", pool.Name, err)
	}
	nodePool := &unstructured.Unstructured{}
	nodePool.SetGroupVersionKind(groupVersion.WithKind(nodePoolKind))
	nodePool.SetName(pool.Name)
	nodePool.Object["spec"] = content
	if pool.UID != "" {
		owner := metav1.NewControllerRef(pool, karpenterv1beta1.SchemeGroupVersion.WithKind(kinds.OpenshiftNodePool))
		nodePool.SetOwnerReferences([]metav1.OwnerReference{*owner})
	}
	return nodePool, nil
}

// Import returns the pool that renders into a NodePool, marked for adoption, and to release the
// NodePool again when it is deleted. It leaves out what rendering, Karpenter and the server added.
// A spec field that we lack is an error, not a loss.
// The node class reference is kept, since an EC2NodeClass need not have an OpenshiftEC2NodeClass.
func Import(nodePool *unstructured.Unstructured) (*karpenterv1beta1.OpenshiftNodePool, error) {
	if nodePool.GroupVersionKind() != groupVersion.WithKind(nodePoolKind) {
		return nil, fmt.Errorf(
			"import %s %s %q: not a %s NodePool",
			nodePool.GetAPIVersion(),
			nodePool.GetKind(),
			nodePool.GetName(),
			groupVersion,
		)
	}
	if nodePool.Object["spec"] == nil {
		return nil, fmt.Errorf("import NodePool %q: it has no spec", nodePool.GetName())
	}
	spec, err := convert.Whole[karpenterv1beta1.OpenshiftNodePoolSpec](nodePool.Object["spec"])
	if err != nil {
		return nil, fmt.Errorf("import the spec of NodePool %q: %w", nodePool.GetName(), err)
	}
	metadata, err := convert.To[metav1.ObjectMeta](nodePool.Object["metadata"])
	if err != nil {
		return nil, fmt.Errorf("import the metadata of NodePool %q: %w", nodePool.GetName(), err)
	}
	pool := &karpenterv1beta1.OpenshiftNodePool{
		ObjectMeta: metav1.ObjectMeta{Name: metadata.Name, Labels: metadata.Labels, Annotations: metadata.Annotations},
		Spec:       *spec,
	}
	pool.SetGroupVersionKind(karpenterv1beta1.SchemeGroupVersion.WithKind(kinds.OpenshiftNodePool))
	set(&pool.Annotations, karpenterv1beta1.AnnotationAdopt, "true")
	set(&pool.Annotations, karpenterv1beta1.AnnotationOnDelete, karpenterv1beta1.OnDeleteRelease)
	keepLargeValues(pool.Spec.Limits)
	for _, key := range []string{
		karpv1.NodePoolHashAnnotationKey, karpv1.NodePoolHashVersionAnnotationKey, corev1.LastAppliedConfigAnnotation,
		marks.AskedStream,
	} {
		set(&pool.Annotations, key, "")
	}
	template := &pool.Spec.Template.Metadata
	set(&template.Labels, karpenterv1beta1.LabelGlobalPullSecret, "")
	set(&template.Labels, karpenterv1beta1.LabelOSStream, "")
	set(&template.Annotations, karpenterv1beta1.AnnotationConfigHash, "")
	return pool, nil
}

// keepLargeValues respells with an exponent each limit that has no suffix large enough.
// A Quantity would print 1000E as "1".
func keepLargeValues(limits corev1.ResourceList) {
	for name, limit := range limits {
		if printed, err := resource.ParseQuantity(limit.String()); err != nil || printed.Cmp(limit) != 0 {
			limits[name] = *resource.NewDecimalQuantity(*limit.AsDec(), resource.DecimalExponent)
		}
	}
}

// set stores a value, or removes the key if the value is empty. An empty map becomes nil.
func set(entries *map[string]string, key, value string) {
	if *entries == nil {
		*entries = map[string]string{}
	}
	(*entries)[key] = value
	if value == "" {
		delete(*entries, key)
	}
	if len(*entries) == 0 {
		*entries = nil
	}
}
