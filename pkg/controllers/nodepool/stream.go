package nodepool

import (
	"cmp"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	machineconfigurationv1 "github.com/ironpool-dev/ironpool/api/machineconfiguration/v1"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
	"github.com/ironpool-dev/ironpool/pkg/osstream"
)

const configKey = "config"

// observe returns the stream that a pool's nodes run.
func (in *inputs) observe(pool *karpenterv1beta1.OpenshiftNodePool) (string, error) {
	nodes, err := in.nodes.GetTypedIndexer().ByTypedIndex(byPool, pool.Name)
	osImages := make([]string, len(nodes))
	for i, node := range nodes {
		osImages[i] = node.Status.NodeInfo.OSImage
	}
	return osstream.Observe(osImages, pool.Status.OSImageStream.Name), err
}

// resolve returns the stream and hash for a pool's new nodes. When streams are off, checked is false
// and the last ones stay, because taking them away would replace every node.
func (in *inputs) resolve(pool *karpenterv1beta1.OpenshiftNodePool, observed string, last karpenter.Machine) (machine karpenter.Machine, checked bool, err error) {
	release, err := in.release()
	if err != nil {
		return last, false, &blocked{reason: karpenterv1beta1.ReasonAwaitingRelease, cause: err}
	}
	if release == "" {
		if pool.Spec.OSImageStream.Name != "" || len(pool.Spec.Config) > 0 {
			err = invalid(errors.New("OS image streams are off, so osImageStream and config cannot be used: the cluster has no ClusterVersion and the controller no --release"))
		}
		return last, false, err
	}

	request := osstream.Request{Requested: pool.Spec.OSImageStream.Name, Observed: observed, Rendered: last.Stream, Release: release}
	singleton, err := in.streams.get("", machineconfigurationv1.SingletonName)
	if err != nil {
		return last, false, err
	}
	request.Default, request.Available = offered(singleton)
	configs, runc, err := in.configs(pool)
	if err != nil {
		return last, false, err
	}
	request.UsesRunc = runc
	if machine.Stream, err = osstream.Resolve(request); err == nil {
		machine.ConfigHash, err = osstream.ConfigHash(release, machine.Stream, configs...)
	}
	if err != nil {
		return last, false, invalid(err)
	}
	return machine, true, nil
}

func (in *inputs) configs(pool *karpenterv1beta1.OpenshiftNodePool) (configs []string, runc bool, err error) {
	for _, reference := range pool.Spec.Config {
		configMap, err := in.configMaps.get(in.namespace, reference.Name)
		if err != nil {
			return nil, false, err // retried, and never taken for "no runc"
		}
		config, err := configOf(configMap)
		uses := false
		if err == nil {
			uses, err = osstream.UsesRunc(config)
		}
		if err != nil {
			return nil, false, invalid(fmt.Errorf("ConfigMap %s/%s: %w", in.namespace, reference.Name, err))
		}
		configs, runc = append(configs, config), runc || uses
	}
	return configs, runc, nil
}

func configOf(configMap *corev1.ConfigMap) (string, error) {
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

func offered(singleton *machineconfigurationv1.OSImageStream) (defaultStream string, available []string) {
	if singleton == nil {
		return "", nil
	}
	for _, stream := range singleton.Status.AvailableStreams {
		available = append(available, stream.Name)
	}
	return cmp.Or(singleton.Status.DefaultStream, singleton.Spec.DefaultStream), available
}

func invalid(cause error) error {
	return &blocked{reason: karpenterv1beta1.ReasonValidationFailed, cause: cause}
}
