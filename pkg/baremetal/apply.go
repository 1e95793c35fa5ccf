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
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	osacac "github.com/ironpool-dev/ironpool/applyconfiguration/osac/v1alpha1"
	osacclient "github.com/ironpool-dev/ironpool/clientset/versioned/typed/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/convert"
)

// ErrOperatorField is wrapped when an apply asks to change externalHostID or hostClass.
var ErrOperatorField = errors.New("only the hub's operator may change it")

// Apply is a server-side apply that keeps the allocated host, also when forced and also when the
// allocation happens while it runs. config is not changed, and should leave out externalHostID and hostClass.
//
// It also sends `primary: false` where the server needs it, and writes templateParameters through
// StableParameters, so that equal JSON does not provision the host again.
func Apply(ctx context.Context, instances osacclient.BareMetalInstanceInterface, config *osacac.BareMetalInstanceApplyConfiguration, options metav1.ApplyOptions) (*osacv1alpha1.BareMetalInstance, error) {
	if config == nil || config.ObjectMetaApplyConfiguration == nil || ptr.Deref(config.Name, "") == "" {
		return nil, errors.New("apply BareMetalInstance: it has no name")
	}
	var applied *osacv1alpha1.BareMetalInstance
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
		if err == nil {
			applied, err = instances.Apply(ctx, safe, options)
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

// retryStale repeats a read and write that another writer came between.
func retryStale(readAndWrite func() error) error {
	return retry.OnError(wait.Backoff{Steps: 30, Duration: 2 * time.Millisecond, Factor: 1.15, Jitter: 1}, func(err error) bool {
		return apierrors.IsConflict(err) && !apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict)
	}, readAndWrite)
}

// prepare returns a copy of config that is right for live, and that the server takes only if it still has live.
func prepare(config *osacac.BareMetalInstanceApplyConfiguration, live *osacv1alpha1.BareMetalInstance, fieldManager string) (*osacac.BareMetalInstanceApplyConfiguration, error) {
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
	safe.Spec = cmp.Or(safe.Spec, osacac.BareMetalInstanceSpec())
	spec, owned := safe.Spec, cmp.Or(own.Spec, osacac.BareMetalInstanceSpec())

	// A client that skips managedFields hides who owns what, so leaving out any field might remove it.
	hidden := len(live.ManagedFields) == 0
	if err := cmp.Or(
		keep("externalHostID", &spec.ExternalHostID, live.Spec.ExternalHostID, owned.ExternalHostID != nil || hidden || live.Spec.ExternalHostID == ""),
		keep("hostClass", &spec.HostClass, live.Spec.HostClass, owned.HostClass != nil || (hidden && live.Spec.HostClass != "")),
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
	for i := range spec.NetworkAttachments {
		// The CRD's rule for several attachments reads primary on each.
		if attachment := &spec.NetworkAttachments[i]; attachment.Primary == nil && len(spec.NetworkAttachments) > 1 {
			attachment.WithPrimary(slices.ContainsFunc(live.Spec.NetworkAttachments, func(stored osacv1alpha1.NetworkAttachment) bool {
				return stored.Primary && stored.SubnetRef == ptr.Deref(attachment.SubnetRef, "")
			}))
		}
	}
	return safe, nil
}

func othersOwnParameters(live *osacv1alpha1.BareMetalInstance, fieldManager string) bool {
	return slices.ContainsFunc(live.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		ours := entry.Manager == fieldManager && entry.Operation == metav1.ManagedFieldsOperationApply
		return !ours && entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:templateParameters":`))
	})
}

// keep leaves an operator's field out of an apply, unless that would remove it: then it sends the stored value.
func keep(name string, field **string, stored string, needed bool) error {
	if asked := ptr.Deref(*field, ""); asked != "" && asked != stored {
		return fmt.Errorf("spec.%s is %q, not %q, and %w", name, stored, asked, ErrOperatorField)
	}
	if *field = nil; needed {
		*field = &stored
	}
	return nil
}
