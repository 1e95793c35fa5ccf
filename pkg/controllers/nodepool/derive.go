package nodepool

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/rendering"
)

// derivedStream returns the stream of the class that a NodePool names, or "" unless that was derived from this base.
// It goes by the name, since the class itself may have been deleted.
func derivedStream(nodePool *karpv1.NodePool, baseName string) string {
	if nodePool == nil {
		return ""
	}
	return rendering.DerivedStream(classOfNodePool(nodePool), baseName)
}

// derive returns the class for a stream. Its name has a digest of what a machine boots from, so a
// change of that is a new class, and one write of the NodePool moves the pool to it.
// keep names a class to stay on, if that still exists and has the same MachineConfigPool.
func (c *classes) derive(base *unstructured.Unstructured, stream, release, keep string) (*unstructured.Unstructured, error) {
	configPool, err := rendering.MachineConfigPoolFor(base.GetAnnotations()[karpenterv1beta1.AnnotationMachineConfigPools], stream)
	if err != nil {
		const annotation = karpenterv1beta1.AnnotationMachineConfigPools
		return nil, invalid(fmt.Errorf("EC2NodeClass %q: the annotation %s %w", base.GetName(), annotation, err))
	}
	kept, err := c.all.get("", keep)
	if err != nil {
		return nil, err
	}
	if kept != nil && baseOf(kept) == base.GetName() && kept.GetAnnotations()[annotationMachineConfigPool] == configPool {
		return withSettingsOf(base, kept)
	}

	boot, err := c.boot.read(stream, configPool, release)
	if err != nil {
		return nil, err
	}
	identity, err := json.Marshal(append([]string{base.GetName(), boot.imagesRelease, boot.userData}, boot.images...))
	if err != nil {
		return nil, err
	}
	var terms []any
	for _, image := range boot.images {
		terms = append(terms, map[string]any{"id": image})
	}
	class := &unstructured.Unstructured{Object: map[string]any{
		"spec": map[string]any{"amiFamily": "Custom", "amiSelectorTerms": terms, "userData": boot.userData},
	}}
	class.SetGroupVersionKind(classKind)
	class.SetName(fmt.Sprintf("%s-%s-%.4x", rendering.Shortened(base.GetName()), stream, sha256.Sum256(identity)))
	class.SetAnnotations(map[string]string{
		annotationDerivedFrom:       base.GetName(),
		annotationDerivedAs:         class.GetName(),
		annotationMachineConfigPool: configPool,
	})
	return withSettingsOf(base, class)
}

// withSettingsOf returns a derived class with the spec of its base, but for what it boots from.
// The base's labels are not copied: a GitOps tool would take the class for its own, and prune it.
func withSettingsOf(base, class *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	settings, _, baseErr := unstructured.NestedMap(base.Object, "spec")
	own, _, ownErr := unstructured.NestedMap(class.Object, "spec")
	if err := errors.Join(baseErr, ownErr); err != nil {
		return nil, err
	}
	spec := map[string]any{}
	maps.Copy(spec, settings)
	for _, field := range rendering.BootFields() {
		spec[field] = own[field]
	}
	result := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	result.SetGroupVersionKind(classKind)
	result.SetName(class.GetName())
	result.SetAnnotations(class.GetAnnotations())
	return result, nil
}
