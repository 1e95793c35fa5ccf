package lint

import (
	"github.com/ironpool-dev/ironpool/internal/fleet/gitops"
	"github.com/ironpool-dev/ironpool/internal/fleet/input"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
)

// checkVerb warns of an object that asks its GitOps tool for more than a patch, if machines may stand on it.
func (r *Report) checkVerb(document manifest.Document) {
	object := document.Object
	if !input.MayReachMachines(object) && object.GetKind() != "Namespace" {
		return
	}
	choice := gitops.ChoiceOf("", object, object)
	consequence := map[gitops.Verb]string{
		gitops.RecreateIfRefused: "deletes it and creates it again if the server refuses an edit",
		gitops.Replace:           "overwrites it whole, which drops what controllers have written, such as finalizers and a host's allocation",
		gitops.Recreate:          "deletes it and creates it again in each sync",
		gitops.RunAsHook:         "runs it as a hook, and so deletes it and creates it again in each sync",
	}[choice.Verb]
	if consequence != "" {
		r.warn(document, "metadata.annotations", "with %s, a GitOps tool %s, and its nodes or hosts may be lost: take that out", choice.Cause, consequence)
	}
}
