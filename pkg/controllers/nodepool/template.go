package nodepool

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/internal/convert"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

// additions are what the controller puts into a template. Each of them replaces the nodes when it changes.
type additions struct {
	machine karpenter.Machine
	// class, if set, is named in place of the pool's own.
	class string
}

// renderSparingNodes renders a pool. Unless the additions are urgent, it holds them as the live
// NodePool has them for as long as that leaves the template's hash, and so the nodes, alone.
func renderSparingNodes(pool *karpenterv1beta1.OpenshiftNodePool, live *karpv1.NodePool, wanted additions, urgent bool) (rendered *unstructured.Unstructured, held bool, err error) {
	if live != nil && !urgent {
		rendered, err := renderLike(pool, live)
		if err != nil {
			return nil, false, err
		}
		typed, err := convert.To[karpv1.NodePool](rendered)
		if err != nil {
			return nil, false, err
		}
		if typed.Hash() == live.Hash() {
			return rendered, true, nil
		}
	}
	if wanted.class != "" {
		pool = pool.DeepCopy()
		pool.Spec.Template.Spec.NodeClassRef.Name = wanted.class
	}
	rendered, err = karpenter.Render(pool, wanted.machine)
	return rendered, false, err
}

// renderLike renders a pool with the additions that a NodePool has, or lacks.
func renderLike(pool *karpenterv1beta1.OpenshiftNodePool, live *karpv1.NodePool) (*unstructured.Unstructured, error) {
	rendered, err := karpenter.Render(pool, karpenter.MachineOf(live))
	if err != nil {
		return nil, err
	}
	template, has := rendered.Object["spec"].(map[string]any)["template"].(map[string]any), live.Spec.Template
	metadata, spec := template["metadata"].(map[string]any), template["spec"].(map[string]any)

	const pullSecret = karpenterv1beta1.LabelGlobalPullSecret
	labels := metadata["labels"].(map[string]any)
	if value, found := has.Labels[pullSecret]; found {
		labels[pullSecret] = value
	} else if pool.Spec.Template.Metadata.Labels[pullSecret] == "" {
		delete(labels, pullSecret)
	}

	// Karpenter's hash tells an empty map or list from none. A pool's spec does not, and charts often write them.
	if len(labels) == 0 && has.Labels == nil {
		delete(metadata, "labels")
	}
	if metadata["annotations"] == nil && has.Annotations != nil {
		metadata["annotations"] = map[string]any{}
	}
	if len(metadata) == 0 {
		delete(template, "metadata")
	}
	for field, taints := range map[string][]corev1.Taint{"taints": has.Spec.Taints, "startupTaints": has.Spec.StartupTaints} {
		if spec[field] == nil && taints != nil {
			spec[field] = []any{}
		}
	}
	return rendered, nil
}
