// Package rendering is what the node pool controller and the plan must agree on.
package rendering

import (
	"cmp"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	machineconfigurationv1 "github.com/ironpool-dev/ironpool/api/machineconfiguration/v1"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
)

// Like renders a pool with the additions that a NodePool has, or lacks.
func Like(pool *karpenterv1beta1.OpenshiftNodePool, live *karpv1.NodePool) (*unstructured.Unstructured, error) {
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

const configKey = "config"

// ConfigOf returns the machine configuration in a ConfigMap, which may be nil.
func ConfigOf(configMap *corev1.ConfigMap) (string, error) {
	if configMap == nil {
		return "", errors.New("not found")
	}
	if config, ok := configMap.Data[configKey]; ok {
		return config, nil
	}
	// kubectl puts a file there that is not UTF-8.
	if config, ok := configMap.BinaryData[configKey]; ok {
		return string(config), nil
	}
	return "", fmt.Errorf("it has no key %q", configKey)
}

// Offered returns the streams of the singleton, which may be nil.
func Offered(singleton *machineconfigurationv1.OSImageStream) (defaultStream string, available []string) {
	if singleton == nil {
		return "", nil
	}
	for _, stream := range singleton.Status.AvailableStreams {
		available = append(available, stream.Name)
	}
	return cmp.Or(singleton.Status.DefaultStream, singleton.Spec.DefaultStream), available
}
