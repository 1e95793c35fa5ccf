package fulfilment

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/ironpool-dev/ironpool/api/crds"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
)

const (
	catalogName = "catalog"
	userDataKey = "userdata"

	parameterSSHKey   = "sshPublicKey"
	parameterUserData = "userDataSecret"
)

// request is what a valid order asks of a hub.
type request struct {
	parameters string
	// userData is nil if the order has none.
	userData []byte
}

// validate checks an order, given the Secret that it names, or nil. No error quotes user data.
func validate(o *order, userData *corev1.Secret) (r request, err error) {
	if strings.TrimSpace(o.Spec.Tenant) == "" {
		return r, errors.New("spec.tenant is empty")
	}
	parameters := map[string]any{}
	for key, value := range o.Spec.TemplateParameters {
		if key == parameterSSHKey || key == parameterUserData {
			return r, fmt.Errorf("spec.templateParameters may not set %s: use spec.%s", key, key)
		}
		parameters[key] = value
	}
	if o.Spec.SSHPublicKey != "" {
		if err := baremetal.CheckSSHKey(o.Spec.SSHPublicKey); err != nil {
			return r, fmt.Errorf("spec.sshPublicKey: %w", err)
		}
		parameters[parameterSSHKey] = strings.TrimSpace(o.Spec.SSHPublicKey)
	}
	if o.Spec.UserDataSecret != "" {
		if r.userData, err = userDataOf(userData); err != nil {
			return r, fmt.Errorf("spec.userDataSecret: Secret %q: %w", o.Spec.UserDataSecret, err)
		}
		parameters[parameterUserData] = userDataName(o)
	}
	text, err := json.Marshal(parameters)
	r.parameters = string(text)
	return r, err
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

type catalogItem struct {
	TemplateID string `json:"templateID"`
	HostType   string `json:"hostType"`
}

// A placement is for ever, so a template ID that the hub would refuse must not get into one.
var templateIDPattern = regexp.MustCompile(crds.BareMetalInstance().Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties["templateID"].Pattern)

func lookUp(catalog *corev1.ConfigMap, itemName string) (item catalogItem, err error) {
	if catalog == nil {
		return item, fmt.Errorf("ConfigMap %q does not exist", catalogName)
	}
	text, found := catalog.Data[itemName]
	if !found {
		return item, fmt.Errorf("the catalog has no item %q", itemName)
	}
	if err := yaml.UnmarshalStrict([]byte(text), &item); err != nil {
		return item, fmt.Errorf("catalog item %q: %w", itemName, err)
	}
	if item.HostType == "" {
		return item, fmt.Errorf("catalog item %q has no hostType", itemName)
	}
	if !templateIDPattern.MatchString(item.TemplateID) {
		return item, fmt.Errorf("catalog item %q: templateID %q does not match %s", itemName, item.TemplateID, templateIDPattern)
	}
	return item, nil
}
