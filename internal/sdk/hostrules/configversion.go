package hostrules

import (
	"crypto/sha256"
	"fmt"
	"strings"

	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
)

// The status has no observedGeneration, only desiredConfigVersion, a hash whose formula is the
// operator's own. So before a change we note which inputs the version then shown belongs to.

// AnnotationConfigVersion holds "<our digest of a template and its parameters> <the hub's version of them>".
const AnnotationConfigVersion = "ironpool.dev/config-version"

// configVersionNote returns the AnnotationConfigVersion to set before the instance's template or parameters change, or "" if none is needed.
func configVersionNote(instance *osacv1alpha1.BareMetalInstance) string {
	version := instance.Status.DesiredConfigVersion
	if version == "" && instance.Spec.TemplateID != osacv1alpha1.TemplateNoop {
		return "" // the status is about no provisioning yet
	}
	if _, noted, found := strings.Cut(instance.Annotations[AnnotationConfigVersion], " "); found && noted == version {
		return "" // the spec may have moved on since, but this version still belongs to what was noted
	}
	return digest(instance) + " " + version
}

// Superseded says whether the hub has yet to see the instance's template and parameters.
func Superseded(instance *osacv1alpha1.BareMetalInstance) bool {
	inputs, version, found := strings.Cut(instance.Annotations[AnnotationConfigVersion], " ")
	return found && version == instance.Status.DesiredConfigVersion && inputs != digest(instance) &&
		instance.Spec.TemplateID != osacv1alpha1.TemplateNoop // for which the hub computes no version
}

func digest(instance *osacv1alpha1.BareMetalInstance) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(instance.Spec.TemplateID+" "+instance.Spec.TemplateParameters)))
}
