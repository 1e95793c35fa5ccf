package nodepool

import (
	"cmp"
	"fmt"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	machineconfigurationv1 "github.com/ironpool-dev/ironpool/api/machineconfiguration/v1"
	"github.com/ironpool-dev/ironpool/internal/rendering"
	"github.com/ironpool-dev/ironpool/pkg/karpenter"
	"github.com/ironpool-dev/ironpool/pkg/osstream"
)

const (
	// annotationLastStream keeps a pool's stream where a backup has it too, unlike the status.
	annotationLastStream = karpenterv1beta1.GroupName + "/last-os-stream"
)

// resolve returns the stream and hash that a pool asks for. last is what its NodePool has, if we
// decide what that boots.
func (in *inputs) resolve(
	pool *karpenterv1beta1.OpenshiftNodePool,
	release string,
	now fleet,
	last karpenter.Machine,
) (karpenter.Machine, error) {
	singleton, err := in.streams.get("", machineconfigurationv1.SingletonName)
	if err != nil {
		return last, err
	}
	configs, runc, err := in.configs(pool)
	if err != nil {
		return last, err
	}
	request := osstream.Request{
		Requested: pool.Spec.OSImageStream.Name,
		Observed:  now.observed,
		Rendered:  cmp.Or(last.Stream, pool.Annotations[annotationLastStream]),
		Release:   release,
		UsesRunc:  runc,
	}
	request.Default, request.Available = rendering.Offered(singleton)
	sameHash, err := osstream.ConfigHash(release, last.Stream, configs...)
	if err != nil {
		return last, invalid(err)
	}
	switch {
	case now.cameUpWrong(last.Stream, request.Requested):
		request.Observed = "" // following them would only replace them again
	case request.Observed == "" && sameHash == last.ConfigHash:
		request.Observed = last.Stream // no input has changed, so the result must not either
	}

	var machine karpenter.Machine
	if machine.Stream, err = osstream.Resolve(request); err == nil {
		machine.ConfigHash, err = osstream.ConfigHash(release, machine.Stream, configs...)
	}
	if err != nil {
		return last, invalid(err)
	}
	return machine, nil
}

func (in *inputs) configs(pool *karpenterv1beta1.OpenshiftNodePool) (configs []string, runc bool, err error) {
	for _, reference := range pool.Spec.Config {
		configMap, err := in.configMaps.get(in.namespace, reference.Name)
		if err != nil {
			return nil, false, err // retried, and never taken for "no runc"
		}
		config, err := rendering.ConfigOf(configMap)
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

func invalid(cause error) error {
	return &blocked{reason: karpenterv1beta1.ReasonValidationFailed, cause: cause}
}
