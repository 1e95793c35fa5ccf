package decision

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/sdk/marks"
)

// noLongerABase, in place of a list of MachineConfigPools, sends the pools back to the class itself.
const noLongerABase = "none"

var classKind = schema.GroupVersionKind{Group: marks.EC2Group, Version: "v1", Kind: marks.EC2Kind}

// BootFields are those of a derived class's spec that do not come from its base.
func BootFields() []string { return []string{"amiFamily", "amiSelectorTerms", "userData"} }

// base returns the named class if it is one to derive from, or else nil.
func (s situation) base(name string) (*unstructured.Unstructured, error) {
	class, err := s.Inputs.Class(name)
	if err != nil {
		cause := fmt.Errorf("read EC2NodeClass %q: %w", name, err)
		return nil, &Blocked{Reason: karpenterv1beta1.ReasonUnreadable, Cause: cause, Retry: s.NodePool == nil}
	}
	if class == nil && s.last.Class != "" {
		return nil, invalid(fmt.Errorf("EC2NodeClass %q is gone, so the NodePool keeps the class that was derived from it", name))
	}
	if class == nil {
		return nil, nil
	}
	const annotation = karpenterv1beta1.AnnotationMachineConfigPools
	configPools, isBase := class.GetAnnotations()[annotation]
	if !isBase && s.last.Class != "" {
		// A GitOps tool or a restore may have dropped it for a moment, and to leave would replace every node.
		return nil, invalid(fmt.Errorf("EC2NodeClass %q has lost its annotation %s, so the NodePool keeps the class that was derived from it. "+
			"Put the annotation back, or set it to %q to replace the nodes with some of the class itself", name, annotation, noLongerABase))
	}
	if !isBase || configPools == noLongerABase {
		return nil, nil
	}
	return class, nil
}

// derive returns the class for a stream, and whether its images are from the controller's namespace. Its name has a
// digest of what a machine boots from, so a change of that is a new class, and one write of the NodePool moves the pool to it.
func (s situation) derive(base *unstructured.Unstructured, stream string) (class *unstructured.Unstructured, ownImages bool, err error) {
	const annotation = karpenterv1beta1.AnnotationMachineConfigPools
	configPool, err := machineConfigPoolFor(base.GetAnnotations()[annotation], stream)
	if err != nil {
		return nil, false, invalid(fmt.Errorf("EC2NodeClass %q: the annotation %s %w", base.GetName(), annotation, err))
	}

	// An upgrade changes the images and the stub at different times, so both wait for its end.
	if s.Release.Upgrading {
		if class, err = s.existingClass(base, stream, configPool, s.last.Class); class != nil || err != nil {
			return class, s.record.OwnBootImages, err
		}
	}

	source, err := s.bootSource(base, stream, configPool)
	if errors.Is(err, ErrHidden) {
		class, err = s.likelyClass(base, stream, configPool)
		return class, s.record.OwnBootImages, err
	}
	if err != nil {
		return nil, false, err
	}
	class, err = newClass(base, stream, configPool, source)
	return class, source.ownImages, err
}

// existingClass returns the first of the named classes that was derived from base for a stream and a MachineConfigPool.
func (s situation) existingClass(base *unstructured.Unstructured, stream, configPool string, names ...string) (*unstructured.Unstructured, error) {
	for _, name := range names {
		if DerivedStream(name, base.GetName()) != stream {
			continue
		}
		class, err := s.Inputs.Class(name)
		if err != nil {
			return nil, err
		}
		if class != nil && BaseOf(class) == base.GetName() && class.GetAnnotations()[annotationMachineConfigPool] == configPool {
			return WithSettingsOf(base, class)
		}
	}
	return nil, nil
}

// likelyClass is for a plan, which cannot work the digest out. If the pool or a claim has a class that fits, the
// controller would find that one again. Otherwise it would make a new one, whose name does not matter.
func (s situation) likelyClass(base *unstructured.Unstructured, stream, configPool string) (*unstructured.Unstructured, error) {
	names := []string{s.last.Class}
	for _, claim := range s.Claims {
		names = append(names, ClassOfClaim(claim))
	}
	if existing, err := s.existingClass(base, stream, configPool, names...); existing != nil || err != nil {
		return existing, err
	}
	return newClass(base, stream, configPool, bootSource{})
}

func newClass(base *unstructured.Unstructured, stream, configPool string, source bootSource) (*unstructured.Unstructured, error) {
	identity, err := json.Marshal(append([]string{base.GetName(), source.imagesRelease, source.userData}, source.images...))
	if err != nil {
		return nil, err
	}
	var terms []any
	for _, image := range source.images {
		terms = append(terms, map[string]any{"id": image})
	}
	class := &unstructured.Unstructured{Object: map[string]any{
		"spec": map[string]any{"amiFamily": "Custom", "amiSelectorTerms": terms, "userData": source.userData},
	}}
	class.SetName(fmt.Sprintf("%s-%s-%.4x", shortened(base.GetName()), stream, sha256.Sum256(identity)))
	class.SetAnnotations(map[string]string{
		annotationDerivedFrom:       base.GetName(),
		annotationDerivedAs:         class.GetName(),
		annotationMachineConfigPool: configPool,
	})
	return WithSettingsOf(base, class)
}

// WithSettingsOf returns a derived class with the spec of its base, but for what it boots from.
// The base's labels are not copied: a GitOps tool would take the class for its own, and prune it.
func WithSettingsOf(base, class *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	settings, _, baseErr := unstructured.NestedMap(base.Object, "spec")
	own, _, ownErr := unstructured.NestedMap(class.Object, "spec")
	if err := errors.Join(baseErr, ownErr); err != nil {
		return nil, err
	}
	spec := map[string]any{}
	maps.Copy(spec, settings)
	for _, field := range BootFields() {
		spec[field] = own[field]
	}
	result := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	result.SetGroupVersionKind(classKind)
	result.SetName(class.GetName())
	result.SetAnnotations(class.GetAnnotations())
	return result, nil
}

// machineConfigPoolFor reads a list such as "rhel-9=worker,rhel-10=worker-10".
func machineConfigPoolFor(list, stream string) (string, error) {
	configPools := map[string]string{}
	for entry := range strings.SplitSeq(list, ",") {
		if entry = strings.TrimSpace(entry); entry == "" {
			continue
		}
		key, value, _ := strings.Cut(entry, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		if key == "" || len(content.IsDNS1123Subdomain(value)) > 0 {
			return "", fmt.Errorf("has %q: write entries such as rhel-9=worker, with commas between them", entry)
		}
		if _, twice := configPools[key]; twice {
			return "", fmt.Errorf("names the stream %q twice", key)
		}
		configPools[key] = value
	}
	if configPools[stream] == "" {
		return "", fmt.Errorf("names no MachineConfigPool for %s: add one, or ask for another stream in spec.osImageStream", stream)
	}
	return configPools[stream], nil
}
