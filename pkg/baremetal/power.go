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
	"github.com/ironpool-dev/ironpool/internal/sdk/await"
	"github.com/ironpool-dev/ironpool/internal/sdk/hostrules"
)

// PowerOn asks for an instance to be on. It patches runStrategy, and takes back a pending restart that would keep the host off.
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
	var instance *osacv1alpha1.BareMetalInstance
	err := await.RetryStale(func() error {
		change, err := powerChange(ctx, reader(instances, name), strategy, patienceFor(instances, options))
		if err == nil {
			instance, err = patch(ctx, instances, name, change, options)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("set runStrategy %s on BareMetalInstance %q: %w", strategy, name, err)
	}
	return instance, nil
}

// patienceFor does not wait on a fake clientset, which no hub can watch. Its other writes do not either.
func patienceFor(instances osacclient.BareMetalInstanceInterface, options metav1.PatchOptions) hostrules.Patience {
	if _, isFake := instances.(interface{ ClearActions() }); isFake {
		return hostrules.Patience{}
	}
	return hostrules.NewPatience(options.DryRun)
}

// powerChange returns the patch for a run strategy, once it is safe to send.
func powerChange(
	ctx context.Context, read hostrules.Reader, strategy osacv1alpha1.RunStrategy, hub hostrules.Patience,
) (*osacac.BareMetalInstanceApplyConfiguration, error) {
	change := new(osacac.BareMetalInstanceApplyConfiguration).WithSpec(osacac.BareMetalInstanceSpec().WithRunStrategy(strategy))
	live, err := read(ctx)
	// A caller may have the right to patch alone. The patch itself reports a missing instance.
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) || (err == nil && live.Spec.RunStrategy == strategy) {
		return change, nil
	}
	if err == nil {
		live, err = hub.AwaitRecorded(ctx, read, live)
	}
	if err != nil {
		return nil, err
	}
	if trigger := hostrules.DecideTrigger(live, 0, strategy); trigger.Value != live.Spec.RestartTrigger {
		change.Spec.WithRestartTrigger(trigger.Value)
		change.WithAnnotations(map[string]string{hostrules.AnnotationRestarted: trigger.Note}).WithResourceVersion(live.ResourceVersion)
	}
	return change, nil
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
