package apply

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/client-go/rest"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/fleet/input"
	"github.com/ironpool-dev/ironpool/internal/fleet/status"
	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/sdk/hostrules"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
)

// Wait waits until what was applied is done, by the verdicts of package status. It does not wait for a pool's nodes.
func Wait(ctx context.Context, config *rest.Config, outcomes []Outcome, notice, progress input.Notice) error {
	client, err := status.NewForConfig(config)
	if err != nil {
		return err
	}
	for _, outcome := range outcomes {
		object := outcome.Object
		if kind, _ := kinds.Of(object.GroupVersionKind()); kind.Word() == "" && !input.IsNodePool(object) {
			notice.Say("%s has no readiness to wait for", input.Describe(object))
			continue
		}
		selection := status.Selection{Namespace: object.GetNamespace(), WithoutNodes: true}
		selection.Add(object.GetKind(), object.GetName())
		if err := client.Wait(ctx, selection, func(what string) { progress.Say("waiting for %s", what) }, nil); err != nil {
			return err
		}
		notice.Say("%s is ready", input.Describe(object))
	}
	return nil
}

// instances returns the instance as it was given and as it is stored, or nil for another kind.
func (o Outcome) instances() (given, stored *osacv1alpha1.BareMetalInstance, err error) {
	if o.Object.GroupVersionKind() != kinds.Named(kinds.BareMetalInstance).GroupVersionKind {
		return nil, nil, nil
	}
	given, givenErr := convert.To[osacv1alpha1.BareMetalInstance](o.given)
	stored, storedErr := convert.To[osacv1alpha1.BareMetalInstance](o.Object)
	return given, stored, errors.Join(givenErr, storedErr)
}

// HeldRestart returns an error that wraps baremetal.ErrNoReboot if an instance's restartTrigger was not written,
// since its host was not known to be on.
func (o Outcome) HeldRestart() error {
	given, stored, err := o.instances()
	if stored == nil || err != nil || !hostrules.IsRestartUnsent(stored, given.Spec.RestartTrigger) {
		return err
	}
	cause := baremetal.CheckRestart(stored)
	if cause == nil {
		cause = baremetal.ErrNoReboot
	}
	return fmt.Errorf("%s: spec.restartTrigger was held back until an apply that can restart the host: %w", input.Describe(o.Object), cause)
}
