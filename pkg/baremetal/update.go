package baremetal

import (
	"cmp"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/sdk/hostrules"
)

// WithSpec returns a copy of stored that has the desired spec and is safe to Update. Assigning the spec
// yourself, as in controllerutil.CreateOrUpdate, wipes the allocated host with no error.
//
// It keeps the operator's fields, and the bytes of parameters that are equal as JSON. If desired has no
// runStrategy or no restartTrigger it keeps those too, so it does not undo PowerOff or repeat a Restart.
// Like Apply, it holds a restart back until the host is on, and annotates a change of the template or its parameters for CaughtUp.
// With an error, the copy is unchanged. It makes no call, and stored may be a new object.
func WithSpec(stored *osacv1alpha1.BareMetalInstance, desired osacv1alpha1.BareMetalInstanceSpec) (osacv1alpha1.BareMetalInstance, error) {
	result, has := *stored.DeepCopy(), stored.Spec
	parameters, err := StableParameters(desired.TemplateParameters, has.TemplateParameters)
	if err := cmp.Or(err,
		checkUnchanged("externalHostID", desired.ExternalHostID, has.ExternalHostID),
		checkUnchanged("externalHostName", desired.ExternalHostName, has.ExternalHostName),
		checkUnchanged("hostClass", desired.HostClass, has.HostClass),
	); err != nil {
		return result, fmt.Errorf("set the spec of BareMetalInstance %q: %w", stored.Name, err)
	}

	spec := &result.Spec
	desired.DeepCopyInto(spec)
	spec.ExternalHostID, spec.ExternalHostName, spec.HostClass = has.ExternalHostID, has.ExternalHostName, has.HostClass
	spec.TemplateParameters = parameters
	spec.RunStrategy = cmp.Or(desired.RunStrategy, has.RunStrategy)
	spec.RestartTrigger = triggerToSend(stored, cmp.Or(desired.RestartTrigger, has.RestartTrigger), spec.RunStrategy)

	provisionsAgain := spec.TemplateID != has.TemplateID || spec.TemplateParameters != has.TemplateParameters
	if note := hostrules.ConfigVersionNote(stored); provisionsAgain && note != "" {
		metav1.SetMetaDataAnnotation(&result.ObjectMeta, hostrules.AnnotationConfigVersion, note)
	}
	return result, nil
}

// checkUnchanged accepts an operator's field that is left out, or has the stored value.
func checkUnchanged(name, asked, stored string) error {
	if asked != "" && asked != stored {
		return fmt.Errorf("spec.%s is %q, not %q, and %w", name, stored, asked, ErrOperatorField)
	}
	return nil
}
