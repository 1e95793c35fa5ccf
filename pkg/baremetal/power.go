package baremetal

import (
	"context"
	"encoding/json"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	osacac "github.com/ironpool-dev/ironpool/applyconfiguration/osac/v1alpha1"
	osacclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/sdk/hostrules"
)

// PowerOn asks for an instance to be on. It patches runStrategy and nothing else.
func PowerOn(
	ctx context.Context,
	instances osacclient.BareMetalInstanceInterface,
	name string,
	options metav1.PatchOptions,
) (*osacv1alpha1.BareMetalInstance, error) {
	return setRunStrategy(ctx, instances, name, osacv1alpha1.RunStrategyAlways, options)
}

// PowerOff asks for an instance to be off. It patches runStrategy and nothing else.
func PowerOff(
	ctx context.Context,
	instances osacclient.BareMetalInstanceInterface,
	name string,
	options metav1.PatchOptions,
) (*osacv1alpha1.BareMetalInstance, error) {
	return setRunStrategy(ctx, instances, name, osacv1alpha1.RunStrategyHalted, options)
}

func setRunStrategy(
	ctx context.Context,
	instances osacclient.BareMetalInstanceInterface,
	name string,
	strategy osacv1alpha1.RunStrategy,
	options metav1.PatchOptions,
) (*osacv1alpha1.BareMetalInstance, error) {
	change := new(osacac.BareMetalInstanceApplyConfiguration).WithSpec(osacac.BareMetalInstanceSpec().WithRunStrategy(strategy))
	instance, err := instances.Get(ctx, name, metav1.GetOptions{})
	if err == nil && instance.Spec.RunStrategy != strategy {
		_, err = hostrules.NewPatience(ctx, options.DryRun).AwaitRecorded(ctx, reader(instances, name), instance)
	}
	// A caller may have the right to patch alone. The patch itself reports a missing instance.
	if err == nil || apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
		instance, err = patch(ctx, instances, name, change, options)
	}
	if err != nil {
		return nil, fmt.Errorf("set runStrategy %s on BareMetalInstance %q: %w", strategy, name, err)
	}
	return instance, nil
}

func patch(
	ctx context.Context,
	instances osacclient.BareMetalInstanceInterface,
	name string,
	change *osacac.BareMetalInstanceApplyConfiguration,
	options metav1.PatchOptions,
) (*osacv1alpha1.BareMetalInstance, error) {
	body, err := json.Marshal(change)
	if err != nil {
		return nil, err
	}
	return instances.Patch(ctx, name, types.MergePatchType, body, options)
}

func reader(instances osacclient.BareMetalInstanceInterface, name string) hostrules.Reader {
	return func(ctx context.Context) (*osacv1alpha1.BareMetalInstance, error) {
		return instances.Get(ctx, name, metav1.GetOptions{})
	}
}
