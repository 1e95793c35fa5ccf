package decision

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

// The maps and lists of a template that Karpenter's hash tells apart when they are empty and when they are absent.
// A pool's spec does not, and charts often write them.
const (
	labelsField        = "labels"
	annotationsField   = "annotations"
	taintsField        = "taints"
	startupTaintsField = "startupTaints"
)

// Additions are what a NodePool's template has beyond the pool's own. A change of any replaces the nodes.
type Additions struct {
	// Stream is the value of the template's label for it.
	Stream string `json:"stream,omitempty"`
	// ConfigHash is the value of the template's annotation for it.
	ConfigHash string `json:"configHash,omitempty"`
	// Class is the derived class that the template names in place of the pool's own.
	Class string `json:"class,omitempty"`
	// PullSecret is the value of the label for the global pull secret. An adopted template may lack that label.
	PullSecret *string `json:"pullSecret,omitempty"`
	// Empty lists the maps and lists that the template has with no entry.
	Empty []string `json:"empty,omitempty"`
}

// usualAdditions are those of a template that the controller is free to choose.
func usualAdditions(machine karpenter.Machine) Additions {
	return Additions{Stream: machine.Stream, ConfigHash: machine.ConfigHash, PullSecret: new("true")}
}

func (a Additions) machine() karpenter.Machine {
	return karpenter.Machine{Stream: a.Stream, ConfigHash: a.ConfigHash}
}

// onOwnClass returns the additions without the derived class.
func (a Additions) onOwnClass() Additions {
	a.Class = ""
	return a
}

// additionsOf reads the additions from a pool's NodePool.
func additionsOf(nodePool *karpv1.NodePool, pool *karpenterv1beta1.OpenshiftNodePool) Additions {
	template, machine := nodePool.Spec.Template, karpenter.MachineOf(nodePool)
	additions := Additions{Stream: machine.Stream, ConfigHash: machine.ConfigHash}
	if class := ClassOfNodePool(nodePool); DerivedStream(class, pool.Spec.Template.Spec.NodeClassRef.Name) != "" {
		additions.Class = class
	}
	if value, found := template.Labels[karpenterv1beta1.LabelGlobalPullSecret]; found {
		additions.PullSecret = &value
	}
	for field, isEmpty := range map[string]bool{
		labelsField:        template.Labels != nil && len(template.Labels) == 0,
		annotationsField:   template.Annotations != nil && len(template.Annotations) == 0,
		taintsField:        template.Spec.Taints != nil && len(template.Spec.Taints) == 0,
		startupTaintsField: template.Spec.StartupTaints != nil && len(template.Spec.StartupTaints) == 0,
	} {
		if isEmpty {
			additions.Empty = append(additions.Empty, field)
		}
	}
	slices.Sort(additions.Empty)
	return additions
}

// render returns the pool's NodePool with these additions.
func (a Additions) render(pool *karpenterv1beta1.OpenshiftNodePool) (*unstructured.Unstructured, error) {
	if a.Class != "" {
		pool = pool.DeepCopy()
		pool.Spec.Template.Spec.NodeClassRef.Name = a.Class
	}
	rendered, err := karpenter.Render(pool, a.machine())
	if err != nil {
		return nil, err
	}
	template := rendered.Object["spec"].(map[string]any)["template"].(map[string]any)
	metadata, spec := template["metadata"].(map[string]any), template["spec"].(map[string]any)

	// Render always adds the pull secret's label, which these additions may lack.
	const pullSecret = karpenterv1beta1.LabelGlobalPullSecret
	labels := metadata[labelsField].(map[string]any)
	if a.PullSecret != nil {
		labels[pullSecret] = *a.PullSecret
	} else if pool.Spec.Template.Metadata.Labels[pullSecret] == "" {
		delete(labels, pullSecret)
	}
	if len(labels) == 0 {
		delete(metadata, labelsField)
	}

	for _, field := range a.Empty {
		isMap := field == labelsField || field == annotationsField
		if isMap && metadata[field] == nil {
			metadata[field] = map[string]any{}
		}
		if !isMap && spec[field] == nil {
			spec[field] = []any{}
		}
	}
	if len(metadata) == 0 {
		delete(template, "metadata")
	}
	return rendered, nil
}
