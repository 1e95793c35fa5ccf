package main

import (
	"context"
	"errors"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// validator does what a CRD's schema cannot: it refuses a deletion, and it warns.
type validator struct{}

func (validator) ValidateCreate(context.Context, *Team) (admission.Warnings, error) { return nil, nil }

func (validator) ValidateDelete(_ context.Context, team *Team) (admission.Warnings, error) {
	if team.Annotations["example.com/protected"] == "true" {
		return nil, errors.New("this Team is protected, since deleting it wipes its host")
	}
	return nil, nil
}

func (validator) ValidateUpdate(_ context.Context, old, team *Team) (admission.Warnings, error) {
	if team.Spec.CPUs < old.Spec.CPUs {
		return admission.Warnings{"a lower limit removes no node"}, nil
	}
	return nil, nil
}

// addWebhook serves the path that deploy.yaml names.
func addWebhook(manager ctrl.Manager) {
	manager.GetWebhookServer().Register("/validate-team", admission.WithValidator(manager.GetScheme(), validator{}))
}
