// Package baremetal writes BareMetalInstances without losing their hosts, and reads and waits for their state.
//
// The hub's operator keeps the allocated host in the spec, in a required field. A plain server-side
// apply is therefore refused or, when forced, wipes the allocation. Use Apply instead.
package baremetal

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	osacac "github.com/ironpool-dev/ironpool/applyconfiguration/osac/v1alpha1"
	osacclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/sdk/hostrules"
)

// ErrOperatorField is wrapped when an apply asks to change externalHostID, externalHostName or hostClass.
var ErrOperatorField = errors.New("only the hub's operator may change it")

// ErrNoHostType is wrapped when an apply gives a hostType to a hub whose schema has none.
var ErrNoHostType = errors.New("this hub has no spec.hostType: choose the host with spec.selector.hostSelector instead")

// Apply is a server-side apply that keeps the allocated host, also when forced and also when the
// allocation happens while it runs. config is not changed, and should leave out the operator's fields.
//
// It also sends `primary: false` where the server needs it and nowhere else, and writes templateParameters through
// StableParameters, so that equal JSON does not provision the host again. Before a change of the
// template or its parameters it annotates the instance, so that CaughtUp and the waits can tell the old status.
//
// A new restartTrigger is held back until the host is known to be on: the result then has the old one, and a later
// Apply sends it. Like the power calls, it waits up to 5 seconds for the hub to record an earlier change.
func Apply(
	ctx context.Context,
	instances osacclient.BareMetalInstanceInterface,
	config *osacac.BareMetalInstanceApplyConfiguration,
	options metav1.ApplyOptions,
) (*osacv1alpha1.BareMetalInstance, error) {
	if config == nil || config.ObjectMetaApplyConfiguration == nil || ptr.Deref(config.Name, "") == "" {
		return nil, errors.New("apply BareMetalInstance: it has no name")
	}
	var applied *osacv1alpha1.BareMetalInstance
	hub := newPatience(ctx, options.DryRun)
	try := func() error {
		live, err := instances.Get(ctx, *config.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			// No object has this resourceVersion, and the server ignores it when an apply creates.
			live, err = &osacv1alpha1.BareMetalInstance{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "1"}}, nil
		}
		if err != nil {
			return err
		}
		safe, err := prepare(config, live, options.FieldManager)
		if err == nil && hasUnrecordedChange(live) && !isApplied(safe, live, options.FieldManager) {
			if live, err = hub.awaitRecorded(ctx, instances, live); err == nil {
				safe, err = prepare(config, live, options.FieldManager)
			}
		}
		if err != nil {
			return err
		}
		if err := noteConfigVersion(ctx, instances, safe, live, options); err != nil {
			return err
		}
		applied, err = instances.Apply(ctx, safe, options)
		if live.Spec.RestartTrigger == 0 && conflictsOnlyOverRestart(err) {
			forced := options
			forced.Force = true
			applied, err = instances.Apply(ctx, safe, forced)
		}
		if err != nil && strings.Contains(err.Error(), ".spec.hostType: field not declared in schema") {
			return ErrNoHostType // the server's own error is a 500, which callers would retry
		}
		return err
	}
	var err error
	if config.ResourceVersion != nil {
		err = try() // the caller's own precondition
	} else {
		err = retryStale(try)
	}
	if err != nil {
		return nil, fmt.Errorf("apply BareMetalInstance %q: %w", *config.Name, err)
	}
	return applied, nil
}

// isApplied says whether the manager's fields are already as safe has them, so that the apply would write nothing.
func isApplied(safe *osacac.BareMetalInstanceApplyConfiguration, live *osacv1alpha1.BareMetalInstance, fieldManager string) bool {
	own, err := osacac.ExtractBareMetalInstance(live, fieldManager)
	if err != nil {
		return false
	}
	own.UID, own.ResourceVersion, own.Namespace = safe.UID, safe.ResourceVersion, safe.Namespace
	return equality.Semantic.DeepEqual(own, safe)
}

// conflictsOnlyOverRestart spots a conflict that is none. Each update by the hub's operator writes restartTrigger: 0,
// so it comes to own a field that it never meant to set. The server says "using" only of a manager that updates.
func conflictsOnlyOverRestart(err error) bool {
	conflict, isStatus := errors.AsType[*apierrors.StatusError](err)
	if !isStatus || !apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict) {
		return false
	}
	return !slices.ContainsFunc(conflict.ErrStatus.Details.Causes, func(cause metav1.StatusCause) bool {
		return cause.Field != ".spec.restartTrigger" || !strings.Contains(cause.Message, `" using `)
	})
}

// noteConfigVersion annotates an instance that safe will provision again. It is a patch of its own,
// so that two managers never conflict over the annotation. That is true whether or not the apply follows.
func noteConfigVersion(ctx context.Context, instances osacclient.BareMetalInstanceInterface,
	safe *osacac.BareMetalInstanceApplyConfiguration, live *osacv1alpha1.BareMetalInstance, options metav1.ApplyOptions,
) error {
	note := hostrules.ConfigVersionNote(live)
	if note == "" || len(options.DryRun) > 0 {
		return nil
	}
	own, err := osacac.ExtractBareMetalInstance(live, options.FieldManager)
	if err != nil {
		return err
	}
	parameters := live.Spec.TemplateParameters
	if len(live.ManagedFields) == 0 || (own.Spec != nil && own.Spec.TemplateParameters != nil) {
		parameters = "" // leaving them out removes them
	}
	if ptr.Deref(safe.Spec.TemplateID, live.Spec.TemplateID) == live.Spec.TemplateID &&
		ptr.Deref(safe.Spec.TemplateParameters, parameters) == live.Spec.TemplateParameters {
		return nil
	}
	change := new(osacac.BareMetalInstanceApplyConfiguration).WithAnnotations(map[string]string{hostrules.AnnotationConfigVersion: note})
	change.ResourceVersion = safe.ResourceVersion
	noted, err := patch(ctx, instances, live.Name, change, metav1.PatchOptions{FieldManager: options.FieldManager})
	if err != nil {
		return err
	}
	if noted.ResourceVersion != "" {
		safe.WithResourceVersion(noted.ResourceVersion)
	}
	return nil
}

// retryStale repeats a read and write that another writer came between.
func retryStale(readAndWrite func() error) error {
	return retry.OnError(wait.Backoff{Steps: 30, Duration: 2 * time.Millisecond, Factor: 1.15, Jitter: 1}, func(err error) bool {
		return apierrors.IsConflict(err) && !apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict)
	}, readAndWrite)
}

// prepare returns a copy of config that is right for live, and that the server takes only if it still has live.
func prepare(
	config *osacac.BareMetalInstanceApplyConfiguration,
	live *osacv1alpha1.BareMetalInstance,
	fieldManager string,
) (*osacac.BareMetalInstanceApplyConfiguration, error) {
	safe, err := convert.To[osacac.BareMetalInstanceApplyConfiguration](config)
	if err != nil {
		return nil, err
	}
	own, err := osacac.ExtractBareMetalInstance(live, fieldManager)
	if err != nil {
		return nil, err
	}
	if safe.ResourceVersion == nil && live.ResourceVersion != "" {
		safe.WithResourceVersion(live.ResourceVersion)
	}
	if safe.UID == nil && live.UID != "" {
		safe.WithUID(live.UID)
	}
	// A manifest that was exported may have old ones.
	delete(safe.Annotations, hostrules.AnnotationConfigVersion)
	delete(safe.Annotations, hostrules.AnnotationRestarted)
	safe.Spec = cmp.Or(safe.Spec, osacac.BareMetalInstanceSpec())
	spec, owned := safe.Spec, cmp.Or(own.Spec, osacac.BareMetalInstanceSpec())

	// A client that skips managedFields hides who owns what, so leaving out any field might remove it.
	hidden := len(live.ManagedFields) == 0
	sendID := owned.ExternalHostID != nil || hidden || live.Spec.ExternalHostID == ""
	sendName := owned.ExternalHostName != nil || (hidden && live.Spec.ExternalHostName != "")
	sendClass := owned.HostClass != nil || (hidden && live.Spec.HostClass != "")
	if err := cmp.Or(
		keep("externalHostID", &spec.ExternalHostID, live.Spec.ExternalHostID, sendID),
		keep("externalHostName", &spec.ExternalHostName, live.Spec.ExternalHostName, sendName),
		keep("hostClass", &spec.HostClass, live.Spec.HostClass, sendClass),
	); err != nil {
		return nil, err
	}
	if spec.TemplateParameters != nil || owned.TemplateParameters != nil || hidden {
		parameters, err := StableParameters(ptr.Deref(spec.TemplateParameters, ""), live.Spec.TemplateParameters)
		if err != nil {
			return nil, err
		}
		if parameters == "" && spec.TemplateParameters != nil && live.Spec.TemplateParameters != "" &&
			(owned.TemplateParameters == nil || othersOwnParameters(live, fieldManager)) {
			parameters = "{}" // leaving them out would leave the other manager's in place
		}
		if spec.TemplateParameters = nil; parameters != "" {
			spec.WithTemplateParameters(parameters)
		}
	}
	if spec.RestartTrigger != nil {
		spec.WithRestartTrigger(triggerToSend(live, *spec.RestartTrigger, ptr.Deref(spec.RunStrategy, live.Spec.RunStrategy)))
	}
	setPrimary(spec.NetworkAttachments, live.Spec.NetworkAttachments)
	return safe, nil
}

// setPrimary suits both schemas: an older one reads primary on each of several attachments, and a newer one refuses false.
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

func othersOwnParameters(live *osacv1alpha1.BareMetalInstance, fieldManager string) bool {
	return slices.ContainsFunc(live.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		ours := entry.Manager == fieldManager && entry.Operation == metav1.ManagedFieldsOperationApply
		return !ours && entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:templateParameters":`))
	})
}

// keep leaves an operator's field out of an apply, unless that would remove it: then it sends the stored value.
func keep(name string, field **string, stored string, needed bool) error {
	if err := checkUnchanged(name, ptr.Deref(*field, ""), stored); err != nil {
		return err
	}
	if *field = nil; needed {
		*field = &stored
	}
	return nil
}
