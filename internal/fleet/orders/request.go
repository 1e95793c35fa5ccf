package orders

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"

	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
)

const (
	// UserDataKey is the key of an order's own Secret, whatever the backend.
	UserDataKey = "userdata"

	parameterSSHKeys = "sshKeys"
)

// parameters are the inputs of a template.
type parameters map[string]json.RawMessage

func (p parameters) set(key string, value any) (err error) {
	p[key], err = json.Marshal(value)
	return err
}

// Request is what a valid order asks of a hub.
type Request struct {
	// parameters lack the name of the user data's Secret.
	parameters parameters
	// UserData is nil if the order has none.
	UserData []byte
}

// text returns the instance's templateParameters, given the name of the Secret on the hub.
func (r Request) text(secretName string) (string, error) {
	all := maps.Clone(r.parameters)
	if r.UserData != nil {
		if err := all.set(ParameterUserData, secretName); err != nil {
			return "", err
		}
	}
	text, err := json.Marshal(all)
	return string(text), err
}

// Validate checks an order, given the Secret that it names, or nil. No error quotes user data.
func Validate(spec fulfillmentv1alpha1.OrderSpec, on fulfillmentv1alpha1.Backend, userData *corev1.Secret) (r Request, err error) {
	if field, err := Check(spec); err != nil {
		return r, fmt.Errorf("%s: %w", field, err)
	}
	if r.parameters, err = Parameters(spec); err != nil {
		return r, err
	}
	if spec.SSHPublicKey != "" {
		if err := r.addKey(strings.TrimSpace(spec.SSHPublicKey), on); err != nil {
			return r, fmt.Errorf("spec.sshPublicKey: %w", err)
		}
	}
	if spec.UserDataSecret != "" {
		if r.UserData, err = userDataOf(userData); err != nil {
			return r, fmt.Errorf("spec.userDataSecret: Secret %q: %w", spec.UserDataSecret, err)
		}
	}
	return r, nil
}

func (r Request) addKey(key string, on fulfillmentv1alpha1.Backend) error {
	if on != fulfillmentv1alpha1.BackendOpenStack {
		return r.parameters.set(ParameterSSHKey, key)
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
	data, found := secret.Data[UserDataKey]
	if !found {
		return nil, fmt.Errorf("it has no key %q", UserDataKey)
	}
	return append([]byte{}, data...), baremetal.CheckUserData(data)
}
