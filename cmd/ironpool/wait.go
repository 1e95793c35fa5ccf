package main

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/clientset/versioned"
	osacclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/await"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
	"github.com/ironpool-dev/ironpool/pkg/nodepool"
	"github.com/ironpool-dev/ironpool/pkg/ssa"
)

func (a *app) wait(ctx context.Context, config *rest.Config, results []ssa.Result) error {
	cs, err := versioned.NewForConfig(config)
	if err != nil {
		return err
	}
	for _, result := range results {
		object := result.Object
		if object.GetKind() == kindStream {
			continue // it has no readiness
		}
		a.progress("waiting for %s", describe(object))
		if object.GetKind() == kindPool {
			_, err = nodepool.WaitReady(ctx, cs.KarpenterV1beta1().OpenshiftNodePools(), object.GetName())
		} else {
			err = waitForInstance(ctx, cs.OsacV1alpha1().BareMetalInstances(object.GetNamespace()), result)
		}
		if err != nil {
			return err
		}
		a.notice("%s is ready", describe(object))
	}
	return nil
}

// waitForInstance waits for the power only if the spec manages it.
func waitForInstance(ctx context.Context, instances osacclient.BareMetalInstanceInterface, applied ssa.Result) error {
	name := applied.Object.GetName()
	version, _, err := unstructured.NestedString(applied.Object.Object, "status", "desiredConfigVersion")
	if err != nil {
		return err
	}
	reprovisioned := version != "" && slices.ContainsFunc(applied.Changes, func(change ssa.Change) bool {
		return change.Field == "spec.templateID" || change.Field == "spec.templateParameters"
	})
	instance, err := await.Object(ctx, instances, name, func(instance *osacv1alpha1.BareMetalInstance) (string, error) {
		if reprovisioned && instance.Status.DesiredConfigVersion == version {
			return "the status from before the change", nil
		}
		if instance.Spec.RunStrategy != "" || instance.Status.Phase == osacv1alpha1.PhaseReady {
			return "", nil
		}
		return fmt.Sprintf("phase %q", instance.Status.Phase), nil
	})
	if err != nil {
		return fmt.Errorf("wait for %s %q: %w", kindInstance, name, err)
	}
	if instance.Spec.RunStrategy != "" {
		_, err = baremetal.WaitRestarted(ctx, instances, name)
	}
	return err
}
