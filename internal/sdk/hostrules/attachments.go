package hostrules

import (
	"errors"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
)

// AttachmentFault returns why a hub will not bring a host up with these attachments, or nil.
func AttachmentFault(spec osacv1alpha1.BareMetalInstanceSpec) error {
	if len(spec.NetworkAttachments) > 1 {
		return errors.New("an instance with more than one network attachment never gets a host: the hub's operator " +
			"drops primary: false from its own update, which its CRD then refuses. Create the instance with one")
	}
	// A hub with selectors alone needs both fields. An instance with no selector cannot be on one.
	if len(spec.NetworkAttachments) == 0 || spec.Selector == nil || len(spec.Selector.HostSelector) == 0 {
		return nil
	}
	if attachment := spec.NetworkAttachments[0]; attachment.Interface == "" || len(attachment.SecurityGroupRefs) == 0 {
		return errors.New("on a hub with selectors alone, a network attachment with no interface or no securityGroupRefs fails once it " +
			"has a host, and cannot be changed. Create the instance with both")
	}
	return nil
}
