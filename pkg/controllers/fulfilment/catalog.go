package fulfilment

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/ironpool-dev/ironpool/api/crds"
	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
)

const catalogName = "catalog"

type catalogItem struct {
	TemplateID string                 `json:"templateID"`
	HostType   string                 `json:"hostType,omitempty"`
	Selector   *osacv1alpha1.Selector `json:"selector,omitempty"`
	// Backend is Metal3 if empty.
	Backend fulfillmentv1alpha1.Backend `json:"backend,omitempty"`
}

// A placement is for ever, so a template ID that the hub would refuse must not get into one.
var templateIDPattern = regexp.MustCompile(
	crds.BareMetalInstance().Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties["templateID"].Pattern,
)

func lookUp(catalog *corev1.ConfigMap, itemName string) (item catalogItem, err error) {
	if catalog == nil {
		return item, fmt.Errorf("ConfigMap %q does not exist", catalogName)
	}
	text, found := catalog.Data[itemName]
	if !found {
		return item, fmt.Errorf("the catalog has no item %q", itemName)
	}
	if err = yaml.UnmarshalStrict([]byte(text), &item); err == nil {
		err = item.check()
	}
	if err != nil {
		return item, fmt.Errorf("catalog item %q: %w", itemName, err)
	}
	return item, nil
}

func (c catalogItem) check() error {
	switch {
	case c.HostType == "" && c.Selector == nil:
		return errors.New("it has no hostType and no selector")
	case !templateIDPattern.MatchString(c.TemplateID):
		return fmt.Errorf("templateID %q does not match %s", c.TemplateID, templateIDPattern)
	case !slices.Contains([]fulfillmentv1alpha1.Backend{"", fulfillmentv1alpha1.BackendMetal3, fulfillmentv1alpha1.BackendBCM, fulfillmentv1alpha1.BackendOpenStack}, c.Backend):
		return fmt.Errorf("backend is %q: write %s, %s or %s", c.Backend, fulfillmentv1alpha1.BackendMetal3, fulfillmentv1alpha1.BackendBCM, fulfillmentv1alpha1.BackendOpenStack)
	case c.Selector == nil:
		return nil
	case len(c.Selector.HostSelector) == 0:
		return errors.New("selector.hostSelector is empty")
	}
	for _, key := range slices.Sorted(maps.Keys(c.Selector.HostSelector)) {
		if strings.Contains(key, " ") || key == "provisionState" || c.Selector.HostSelector[key] == "" {
			return fmt.Errorf("selector.hostSelector[%q]: a hub refuses a key with a space, the key provisionState, and an empty value", key)
		}
	}
	return nil
}

func (c catalogItem) placedOn(h *hub) fulfillmentv1alpha1.Placement {
	return fulfillmentv1alpha1.Placement{
		Hub: h.name, Namespace: h.namespace,
		TemplateID: c.TemplateID, HostType: c.HostType, Selector: c.Selector, Backend: c.Backend,
	}
}
