package hostrules

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
)

// ErrOperatorField is wrapped when a write asks to change a field that the hub's operator has set.
var ErrOperatorField = errors.New("only the hub's operator may change it")

// ErrNoHostType is wrapped when a write gives a hostType to a hub whose schema has none.
var ErrNoHostType = errors.New("this hub has no spec.hostType: choose the host with spec.selector.hostSelector instead")

// allocation returns the fields in which the hub's operator keeps an instance's host, by their names.
func allocation(spec *osacv1alpha1.BareMetalInstanceSpec) map[string]*string {
	return map[string]*string{"externalHostID": &spec.ExternalHostID, "externalHostName": &spec.ExternalHostName, "hostClass": &spec.HostClass}
}

// CheckNoClaim fails if asked has an allocation that live lacks or has otherwise, as the copy of another instance's manifest does.
func CheckNoClaim(live, asked osacv1alpha1.BareMetalInstanceSpec) error {
	stored, wanted := allocation(&live), allocation(&asked)
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		if *wanted[name] != "" && *wanted[name] != *stored[name] {
			return errChanged(name, *stored[name], *wanted[name])
		}
	}
	return nil
}

// keepAllocated is the rule for each field of the allocation. Like a Service's address, it may be set once, and stays if it is left out.
func keepAllocated(name, stored, asked string) (string, error) {
	if stored != "" && asked != "" && asked != stored {
		return "", errChanged(name, stored, asked)
	}
	return cmp.Or(stored, asked), nil
}

func errChanged(name, stored, asked string) error {
	return fmt.Errorf("spec.%s is %q, not %q, and %w", name, stored, asked, ErrOperatorField)
}

// ForUpdate returns what to store for an Update from live to asked.
func ForUpdate(live, asked *osacv1alpha1.BareMetalInstance) (safe *osacv1alpha1.BareMetalInstance, err error) {
	safe = asked.DeepCopy()
	spec, stored := &safe.Spec, live.Spec
	fields := allocation(spec)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if *fields[name], err = keepAllocated(name, *allocation(&stored)[name], *fields[name]); err != nil {
			return nil, err
		}
	}
	if err := keepChoice(spec, &stored); err != nil {
		return nil, err
	}
	if spec.TemplateParameters != stored.TemplateParameters {
		if spec.TemplateParameters, err = StableParameters(spec.TemplateParameters, stored.TemplateParameters); err != nil {
			return nil, err
		}
	}
	// A spec that says nothing of the power does not undo the power calls.
	spec.RunStrategy = cmp.Or(spec.RunStrategy, stored.RunStrategy)
	trigger := DecideTrigger(live, spec.RestartTrigger, spec.RunStrategy)
	spec.RestartTrigger = trigger.Value

	for _, key := range ourAnnotations {
		if value, isStored := live.Annotations[key]; isStored {
			metav1.SetMetaDataAnnotation(&safe.ObjectMeta, key, value)
		}
	}
	if trigger.Note != "" {
		metav1.SetMetaDataAnnotation(&safe.ObjectMeta, AnnotationRestarted, trigger.Note)
	}
	if note := noteFor(live, spec.TemplateID, spec.TemplateParameters); note != "" {
		metav1.SetMetaDataAnnotation(&safe.ObjectMeta, AnnotationConfigVersion, note)
	}
	// An object that was made and not read cannot mean to remove a finalizer. Without the hub's, a deletion would leak the host.
	if asked.CreationTimestamp.IsZero() {
		for _, finalizer := range live.Finalizers {
			if strings.Contains(finalizer, osacv1alpha1.GroupName) && !slices.Contains(safe.Finalizers, finalizer) {
				safe.Finalizers = append(safe.Finalizers, finalizer)
			}
		}
	}
	return safe, nil
}

// ForCreate returns what to store for a new instance. One that has a host already is a copy of a stored one, and stays as it is.
func ForCreate(asked *osacv1alpha1.BareMetalInstance) *osacv1alpha1.BareMetalInstance {
	safe := asked.DeepCopy()
	if trigger := DecideTrigger(&osacv1alpha1.BareMetalInstance{}, asked.Spec.RestartTrigger, asked.Spec.RunStrategy); trigger.Note != "" && asked.Spec.ExternalHostID == "" {
		safe.Spec.RestartTrigger = trigger.Value
		metav1.SetMetaDataAnnotation(&safe.ObjectMeta, AnnotationRestarted, trigger.Note)
	}
	return safe
}

// ourAnnotations are the clients' own bookkeeping, which no caller's object or manifest overwrites.
var ourAnnotations = []string{AnnotationConfigVersion, AnnotationRestarted}

// noteFor returns the AnnotationConfigVersion to set before live gets a template and parameters, or "" if none is needed.
func noteFor(live *osacv1alpha1.BareMetalInstance, templateID, parameters string) string {
	if templateID == live.Spec.TemplateID && parameters == live.Spec.TemplateParameters {
		return ""
	}
	return configVersionNote(live)
}

// MayDisturbTheHub says whether an update is one for Patience to hold back.
// One that changes nothing is not, and neither is one of only what the hub's operator itself writes.
func MayDisturbTheHub(live, next *osacv1alpha1.BareMetalInstance) bool {
	spec := next.Spec
	spec.ExternalHostID, spec.ExternalHostName, spec.HostClass = live.Spec.ExternalHostID, live.Spec.ExternalHostName, live.Spec.HostClass
	return !equality.Semantic.DeepEqual(spec, live.Spec) || !maps.Equal(next.Labels, live.Labels) || !maps.Equal(next.Annotations, live.Annotations)
}
