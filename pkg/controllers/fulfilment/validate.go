package fulfilment

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"

	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/fleet/orders"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
)

const (
	// userDataKey is the key of an order's own Secret, whatever the backend.
	userDataKey = "userdata"

	parameterSSHKeys = "sshKeys"
)

// parameters are the inputs of a template.
type parameters map[string]json.RawMessage

func (p parameters) set(key string, value any) (err error) {
	p[key], err = json.Marshal(value)
	return err
}

// request is what a valid order asks of a hub.
type request struct {
	// parameters lack the name of the user data's Secret.
	parameters parameters
	// userData is nil if the order has none.
	userData []byte
}

// text returns the instance's templateParameters, given the name of the Secret on the hub.
func (r request) text(secretName string) (string, error) {
	all := maps.Clone(r.parameters)
	if r.userData != nil {
		if err := all.set(orders.ParameterUserData, secretName); err != nil {
			return "", err
		}
	}
	text, err := json.Marshal(all)
	return string(text), err
}

// validate checks an order, given the Secret that it names, or nil. No error quotes user data.
func validate(o *order, on fulfillmentv1alpha1.Backend, userData *corev1.Secret) (r request, err error) {
	if field, err := orders.Check(o.Spec); err != nil {
		return r, fmt.Errorf("%s: %w", field, err)
	}
	if r.parameters, err = orders.Parameters(o.Spec); err != nil {
		return r, err
	}
	if o.Spec.SSHPublicKey != "" {
		if err := r.addKey(strings.TrimSpace(o.Spec.SSHPublicKey), on); err != nil {
			return r, fmt.Errorf("spec.sshPublicKey: %w", err)
		}
	}
	if o.Spec.UserDataSecret != "" {
		if r.userData, err = userDataOf(userData); err != nil {
			return r, fmt.Errorf("spec.userDataSecret: Secret %q: %w", o.Spec.UserDataSecret, err)
		}
	}
	return r, nil
}

func (r request) addKey(key string, on fulfillmentv1alpha1.Backend) error {
	if on != fulfillmentv1alpha1.BackendOpenStack {
		return r.parameters.set(orders.ParameterSSHKey, key)
	}
	if _, set := r.parameters[parameterSSHKeys]; set {
		return fmt.Errorf("spec.templateParameters sets %s too: keep one", parameterSSHKeys)
	}
	return r.parameters.set(parameterSSHKeys, []string{key})
}

func userDataOf(secret *corev1.Secret) ([]byte, error) {
	if secret == nil {
		return nil, errors.New("not found")
	}
	data, found := secret.Data[userDataKey]
	if !found {
		return nil, fmt.Errorf("it has no key %q", userDataKey)
	}
	return append([]byte{}, data...), baremetal.CheckUserData(data)
}
