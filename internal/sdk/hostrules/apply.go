package hostrules

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	osacac "github.com/ironpool-dev/ironpool/applyconfiguration/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
)

// Apply is a server-side apply of an instance, made safe for the stored one.
type Apply struct {
	Config *osacac.BareMetalInstanceApplyConfiguration
	// Notes are annotations to set first, by a patch of their own.
	Notes map[string]string
}

// ForApply returns what to send for a manager's apply. The server takes that only if it still has live.
func ForApply(live *osacv1alpha1.BareMetalInstance, asked *osacac.BareMetalInstanceApplyConfiguration, fieldManager string) (Apply, error) {
	safe, err := convert.To[osacac.BareMetalInstanceApplyConfiguration](asked)
	if err != nil {
		return Apply{}, err
	}
	owners, err := ownersOf(live, fieldManager)
	if err != nil {
		return Apply{}, err
	}
	if safe.ResourceVersion == nil {
		safe.WithResourceVersion(live.ResourceVersion)
	}
	if safe.UID == nil && live.UID != "" {
		safe.WithUID(live.UID)
	}
	for _, key := range ourAnnotations {
		delete(safe.Annotations, key) // A manifest that was exported may have old ones.
	}

	safe.Spec = cmp.Or(safe.Spec, osacac.BareMetalInstanceSpec())
	a := applying{live: live, spec: safe.Spec, owners: owners}
	if err := errors.Join(a.keepAllocation(), a.keepChoice(), a.keepParameters()); err != nil {
		return Apply{}, err
	}
	setPrimary(a.spec.NetworkAttachments, live.Spec.NetworkAttachments)

	if live.UID == "" && ptr.Deref(a.spec.ExternalHostID, "") != "" {
		return Apply{Config: safe}, nil // As for ForCreate, it is a copy of a stored instance.
	}
	notes := map[string]string{
		AnnotationRestarted:     a.keepTrigger(),
		AnnotationConfigVersion: noteFor(live, ptr.Deref(a.spec.TemplateID, live.Spec.TemplateID), a.parametersAfter()),
	}
	maps.DeleteFunc(notes, func(_, note string) bool { return note == "" })
	if live.UID == "" && notes[AnnotationRestarted] != "" {
		// There is nothing to patch yet, so the manager owns the note from now on.
		return Apply{Config: safe.WithAnnotations(map[string]string{AnnotationRestarted: notes[AnnotationRestarted]})}, nil
	}
	if note := live.Annotations[AnnotationRestarted]; owners.ownsRestartNote && notes[AnnotationRestarted] == "" {
		safe.WithAnnotations(map[string]string{AnnotationRestarted: note})
	}
	return Apply{Config: safe, Notes: notes}, nil
}

// applying has one rule for each field of the spec that an apply may not send as it is given.
type applying struct {
	live *osacv1alpha1.BareMetalInstance
	spec *osacac.BareMetalInstanceSpecApplyConfiguration
	owners
}

// keepAllocation leaves the operator's fields out, unless that would remove them or the server requires them.
func (a applying) keepAllocation() error {
	stored := a.live.Spec
	for _, each := range []struct {
		name, stored string
		asked        **string
		isRequired   bool
	}{
		{"externalHostID", stored.ExternalHostID, &a.spec.ExternalHostID, true},
		{"externalHostName", stored.ExternalHostName, &a.spec.ExternalHostName, false},
		{"hostClass", stored.HostClass, &a.spec.HostClass, false},
	} {
		value, err := keepAllocated(each.name, each.stored, ptr.Deref(*each.asked, ""))
		if err != nil {
			return err
		}
		*each.asked = nil
		if value != each.stored || a.own.Has(each.name) || (each.isRequired && value == "") {
			*each.asked = &value
		}
	}
	return nil
}

const parametersField = "templateParameters"

// keepParameters keeps their bytes if they are equal as JSON, since any other bytes provision the host again.
func (a applying) keepParameters() error {
	asked, stored := a.spec.TemplateParameters, a.live.Spec.TemplateParameters
	if asked == nil && !a.own.Has(parametersField) {
		return nil
	}
	parameters, err := StableParameters(ptr.Deref(asked, ""), stored)
	if err != nil {
		return err
	}
	if parameters == "" && asked != nil && stored != "" && !a.ownsAlone(parametersField) {
		parameters = "{}" // To leave them out would leave the other manager's in place.
	}
	a.spec.TemplateParameters = nil
	if parameters != "" {
		a.spec.WithTemplateParameters(parameters)
	}
	return nil
}

// parametersAfter returns those that the instance has once the apply is stored.
func (a applying) parametersAfter() string {
	if a.spec.TemplateParameters == nil && !a.ownsAlone(parametersField) {
		return a.live.Spec.TemplateParameters
	}
	return ptr.Deref(a.spec.TemplateParameters, "")
}

// keepTrigger also sends a trigger that the manager no longer gives, since its removal would restart the host. It returns the Trigger's note.
func (a applying) keepTrigger() string {
	stored, isGiven := a.live.Spec.RestartTrigger, a.spec.RestartTrigger != nil
	strategy := ptr.Deref(a.spec.RunStrategy, a.live.Spec.RunStrategy)
	if a.spec.RunStrategy == nil && a.ownsAlone("runStrategy") {
		strategy = ""
	}
	trigger := DecideTrigger(a.live, ptr.Deref(a.spec.RestartTrigger, 0), strategy)
	if isGiven || trigger.Value != stored || (a.own.Has("restartTrigger") && stored != 0) {
		a.spec.WithRestartTrigger(trigger.Value)
	}
	return trigger.Note
}

// setPrimary suits both schemas: the one with host types reads primary on each of several attachments, and the one with selectors refuses false.
func setPrimary(attachments []osacac.NetworkAttachmentApplyConfiguration, stored []osacv1alpha1.NetworkAttachment) {
	for i := range attachments {
		attachment := &attachments[i]
		isPrimary := slices.ContainsFunc(stored, func(stored osacv1alpha1.NetworkAttachment) bool {
			return stored.Primary && stored.SubnetRef == ptr.Deref(attachment.SubnetRef, "")
		})
		switch {
		case len(attachments) > 1 && attachment.Primary == nil:
			attachment.WithPrimary(isPrimary)
		case len(attachments) == 1 && !isPrimary && !ptr.Deref(attachment.Primary, false):
			attachment.Primary = nil
		}
	}
}

// owners has the names of the spec's fields that one applying manager owns, and those that any other does.
type owners struct {
	own, others     sets.Set[string]
	ownsRestartNote bool
}

func (o owners) ownsAlone(name string) bool { return o.own.Has(name) && !o.others.Has(name) }

func ownersOf(live *osacv1alpha1.BareMetalInstance, fieldManager string) (owners, error) {
	found := owners{own: sets.New[string](), others: sets.New[string]()}
	for _, entry := range live.ManagedFields {
		if entry.FieldsV1 == nil {
			continue
		}
		var fields struct {
			Spec     map[string]json.RawMessage `json:"f:spec"`
			Metadata struct {
				Annotations map[string]json.RawMessage `json:"f:annotations"`
			} `json:"f:metadata"`
		}
		if err := json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields); err != nil {
			return owners{}, fmt.Errorf("read the managedFields of %q: %w", entry.Manager, err)
		}
		names := found.others
		if entry.Manager == fieldManager && entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == "" {
			names = found.own
			_, found.ownsRestartNote = fields.Metadata.Annotations["f:"+AnnotationRestarted]
		}
		for key := range fields.Spec {
			names.Insert(strings.TrimPrefix(key, "f:"))
		}
	}
	return found, nil
}

// ConflictsOnlyOverRestart spots a conflict that is none. Each update by the hub's operator writes restartTrigger: 0,
// so it comes to own a field that it never meant to set. The server says "using" only of a manager that updates.
func ConflictsOnlyOverRestart(err error) bool {
	conflict, isStatus := errors.AsType[*apierrors.StatusError](err)
	if !isStatus || !apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict) {
		return false
	}
	return !slices.ContainsFunc(conflict.ErrStatus.Details.Causes, func(cause metav1.StatusCause) bool {
		return cause.Field != ".spec.restartTrigger" || !strings.Contains(cause.Message, `" using `)
	})
}
