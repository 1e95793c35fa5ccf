package decision

import (
	"cmp"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	machineconfigurationv1 "github.com/ironpool-dev/ironpool/api/machineconfiguration/v1"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
	"github.com/ironpool-dev/ironpool/pkg/osstream"
)

// resolve returns the stream and hash that a pool asks for. last is what its NodePool has, if we
// decide what that boots.
func (s situation) resolve(last karpenter.Machine) (karpenter.Machine, error) {
	singleton, err := s.Inputs.Streams()
	if err != nil {
		return karpenter.Machine{}, err
	}
	configs, runc, err := s.configs()
	if err != nil {
		return karpenter.Machine{}, err
	}
	request := osstream.Request{
		Requested: s.Pool.Spec.OSImageStream.Name,
		Observed:  s.fleet.observed,
		Rendered:  cmp.Or(last.Stream, s.record.Stream),
		Release:   s.Release.Version,
		UsesRunc:  runc,
	}
	request.Default, request.Available = Offered(singleton)

	hashOnLastStream, err := osstream.ConfigHash(request.Release, last.Stream, configs...)
	if err != nil {
		return karpenter.Machine{}, invalid(err)
	}
	switch {
	case s.fleet.cameUpWrong(last.Stream, request.Requested):
		request.Observed = "" // To follow those nodes would only replace them again.
	case request.Observed == "" && hashOnLastStream == last.ConfigHash:
		request.Observed = last.Stream // No input has changed, so the result must not either.
	}

	stream, err := osstream.Resolve(request)
	if err != nil {
		return karpenter.Machine{}, invalid(err)
	}
	hash, err := osstream.ConfigHash(request.Release, stream, configs...)
	if err != nil {
		return karpenter.Machine{}, invalid(err)
	}
	return karpenter.Machine{Stream: stream, ConfigHash: hash}, nil
}

// configs returns the content of the pool's ConfigMaps, and whether any asks for runc.
func (s situation) configs() (configs []string, runc bool, err error) {
	var faults []error
	for _, reference := range s.Pool.Spec.Config {
		configMap, err := s.Inputs.ConfigMap(s.Namespace, reference.Name)
		if err != nil {
			return nil, false, err // This is tried again, and never taken for "no runc".
		}
		config, err := configOf(configMap)
		uses := false
		if err == nil {
			uses, err = osstream.UsesRunc(config)
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("ConfigMap %s/%s: %w", s.Namespace, reference.Name, err))
		}
		configs, runc = append(configs, config), runc || uses
	}
	if len(faults) > 0 {
		return nil, false, invalid(errors.Join(faults...))
	}
	return configs, runc, nil
}

const configKey = "config"

// configOf returns the machine configuration in a ConfigMap, which may be nil.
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
