// Package orders decides what becomes of an order and its instance. The fulfilment controller carries its decisions
// out, and the plan reports them. Nothing here reads or writes a cluster. Start at Decide.
package orders

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
)

// Controller is the name of the fulfilment controller's Lease, and its field manager.
const Controller = "ironpool-baremetal"

// IsHeld says whether an order's host is provisioned from something else than the order now asks for.
func IsHeld(order *fulfillmentv1alpha1.Order) bool { return HoldOf(order) != nil }

// HoldOf returns the hold that an order's status has, or nil.
func HoldOf(order *fulfillmentv1alpha1.Order) *Hold {
	held := meta.FindStatusCondition(order.Status.Conditions, fulfillmentv1alpha1.ConditionHeld)
	if held == nil {
		return holdInMessage(order)
	}
	if held.Status != metav1.ConditionTrue {
		return nil
	}
	return &Hold{Reason: held.Reason, Message: held.Message}
}

// The parameters that the controller fills in from the fields of the same names.
const (
	ParameterSSHKey   = "sshPublicKey"
	ParameterUserData = "userDataSecret"
)

// Parameters returns a new map of an order's template parameters.
func Parameters(spec fulfillmentv1alpha1.OrderSpec) (map[string]json.RawMessage, error) {
	parameters := map[string]json.RawMessage{}
	if spec.TemplateParameters == nil {
		return parameters, nil
	}
	err := json.Unmarshal(spec.TemplateParameters.Raw, &parameters)
	return parameters, err
}

// Check returns the first field that makes an order Invalid whatever the catalog and its Secret hold.
func Check(spec fulfillmentv1alpha1.OrderSpec) (field string, err error) {
	if strings.TrimSpace(spec.Tenant) == "" {
		return "spec.tenant", errors.New("is empty")
	}
	parameters, err := Parameters(spec)
	if err != nil {
		return "spec.templateParameters", err
	}
	for _, key := range []string{ParameterSSHKey, ParameterUserData} {
		if _, set := parameters[key]; set {
			return "spec.templateParameters", fmt.Errorf("may not set %s: use spec.%s", key, key)
		}
	}
	if spec.SSHPublicKey == "" {
		return "", nil
	}
	return "spec.sshPublicKey", baremetal.CheckSSHKey(spec.SSHPublicKey)
}
