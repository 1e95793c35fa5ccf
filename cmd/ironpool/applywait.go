package main

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/ironpool-dev/ironpool"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	osacclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/fleet/status"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/await"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/sdk/hostrules"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
	"github.com/ironpool-dev/ironpool/pkg/nodepool"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

// waitForApplied is apply --wait.
func (a *app) waitForApplied(ctx context.Context, config *rest.Config, results []ssa.Result) error {
	cs, err := ironpool.NewForConfig(config)
	if err != nil {
		return err
	}
	client, err := status.NewForConfig(config)
	if err != nil {
		return err
	}
	for _, result := range results {
		object := result.Object
		var wait func() error
		switch object.GetKind() {
		case kinds.OpenshiftNodePool:
			wait = func() error {
				_, err := nodepool.WaitReady(ctx, cs.KarpenterV1beta1().OpenshiftNodePools(), object.GetName())
				return err
			}
		case kinds.BareMetalInstance:
			wait = func() error {
				return waitForInstance(ctx, cs.OsacV1alpha1().BareMetalInstances(object.GetNamespace()), result)
			}
		case kinds.BareMetalPool, kinds.Order:
			wait = func() error {
				return client.Wait(ctx, status.Selection{Objects: []*unstructured.Unstructured{object}}, a.waitingFor)
			}
		default:
			a.notice("%s has no readiness to wait for", describe(object))
			continue
		}
		a.progress("waiting for %s", describe(object))
		err = wait()
		if err != nil {
			return err
		}
		a.notice("%s is ready", describe(object))
	}
	return nil
}

// waitForInstance waits for the power only if the spec manages it.
func waitForInstance(ctx context.Context, instances osacclient.BareMetalInstanceInterface, result ssa.Result) error {
	applied, err := convert.To[osacv1alpha1.BareMetalInstance](result.Object)
	if err != nil {
		return err
	}
	restarts := applied.Spec.RestartTrigger != applied.Status.RestartTrigger &&
		slices.ContainsFunc(result.Changes, func(change ssa.Change) bool { return change.Field == "spec.restartTrigger" })
	if restarts {
		err = baremetal.CheckRestart(applied)
	}
	switch {
	case err != nil:
	case applied.Spec.RunStrategy == osacv1alpha1.RunStrategyHalted:
		_, err = baremetal.WaitState(ctx, instances, applied.Name, baremetal.StateStopped)
		return err
	case applied.Spec.RunStrategy == osacv1alpha1.RunStrategyAlways:
		_, err = baremetal.WaitState(ctx, instances, applied.Name, baremetal.StateRunning)
		return err
	default:
		_, err = await.Object(ctx, instances, applied.Name, unmanagedPending)
	}
	if err != nil {
		return fmt.Errorf("wait for %s %q: %w", kinds.BareMetalInstance, applied.Name, err)
	}
	return nil
}

// unmanagedPending is for an instance with no runStrategy, on whose power the hub need not report.
func unmanagedPending(instance *osacv1alpha1.BareMetalInstance) (string, error) {
	switch {
	case hostrules.Superseded(instance):
		return "the status from before the change", nil
	case baremetal.Failure(instance) != nil:
		return baremetal.Failure(instance).Error(), nil //nolint:nilerr // the hub may yet succeed, so this is what is waited for
	case !baremetal.IsReady(instance):
		return fmt.Sprintf("phase %q, %s", instance.Status.Phase, baremetal.StateOf(instance)), nil
	}
	return "", nil
}
