package hostrules

import (
	"errors"
	"fmt"
	"maps"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	osacac "github.com/ironpool-dev/ironpool/applyconfiguration/osac/v1alpha1"
)

// The selector and the inventory labels choose and mark a host. The CRD refuses a change of them, but lets them come and go.
// The hub's config version covers them, and tells empty labels from none, so either would provision the host again.

const (
	selectorField         = "selector"
	labelsField           = "inventorylabels"
	persistentLabelsField = "inventorypersistentlabels"
)

func hostSelectorOf(spec *osacv1alpha1.BareMetalInstanceSpec) map[string]string {
	if spec.Selector == nil {
		return nil
	}
	return spec.Selector.HostSelector
}

func checkNotAdded(name string, stored, asked map[string]string) error {
	if len(stored) == 0 && len(asked) > 0 {
		return fmt.Errorf("spec.%s cannot be added once the instance has a host, which the hub would then provision again", name)
	}
	return nil
}

// keepChoice puts back into the spec of an Update what it leaves out of those fields.
func keepChoice(spec, stored *osacv1alpha1.BareMetalInstanceSpec) error {
	if stored.ExternalHostID == "" {
		return nil
	}
	if len(hostSelectorOf(spec)) == 0 {
		spec.Selector = stored.Selector.DeepCopy()
	}
	if len(spec.InventoryLabels) == 0 {
		spec.InventoryLabels = maps.Clone(stored.InventoryLabels)
	}
	if len(spec.InventoryPersistentLabels) == 0 {
		spec.InventoryPersistentLabels = maps.Clone(stored.InventoryPersistentLabels)
	}
	return errors.Join(
		checkNotAdded(selectorField, hostSelectorOf(stored), hostSelectorOf(spec)),
		checkNotAdded(labelsField, stored.InventoryLabels, spec.InventoryLabels),
		checkNotAdded(persistentLabelsField, stored.InventoryPersistentLabels, spec.InventoryPersistentLabels),
	)
}

// keepChoice sends those fields that the manager owns and no longer gives.
func (a applying) keepChoice() error {
	stored := &a.live.Spec
	if stored.ExternalHostID == "" {
		return nil
	}
	var selector map[string]string
	if a.spec.Selector != nil {
		selector = a.spec.Selector.HostSelector
	}
	if len(selector) == 0 && a.own.Has(selectorField) && len(hostSelectorOf(stored)) > 0 {
		a.spec.WithSelector(osacac.Selector().WithHostSelector(hostSelectorOf(stored)))
	}
	if len(a.spec.InventoryLabels) == 0 && a.own.Has(labelsField) {
		a.spec.WithInventoryLabels(stored.InventoryLabels)
	}
	if len(a.spec.InventoryPersistentLabels) == 0 && a.own.Has(persistentLabelsField) {
		a.spec.WithInventoryPersistentLabels(stored.InventoryPersistentLabels)
	}
	return errors.Join(
		checkNotAdded(selectorField, hostSelectorOf(stored), selector),
		checkNotAdded(labelsField, stored.InventoryLabels, a.spec.InventoryLabels),
		checkNotAdded(persistentLabelsField, stored.InventoryPersistentLabels, a.spec.InventoryPersistentLabels),
	)
}

// KeepEmptyLabels does to the JSON of an apply's spec what a builder cannot say. It has empty inventory labels only if live does.
func KeepEmptyLabels(live *osacv1alpha1.BareMetalInstance, spec map[string]any) {
	if live.Spec.ExternalHostID == "" || spec == nil {
		return
	}
	for name, stored := range map[string]map[string]string{labelsField: live.Spec.InventoryLabels, persistentLabelsField: live.Spec.InventoryPersistentLabels} {
		if stored == nil {
			delete(spec, name) // ForApply has refused any that are not empty.
		} else if len(stored) == 0 {
			spec[name] = map[string]any{}
		}
	}
}
