package lint

import (
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	fulfillmentv1alpha1 "github.com/ironpool-dev/ironpool/api/fulfillment/v1alpha1"
	osacv1alpha1 "github.com/ironpool-dev/ironpool/api/osac/v1alpha1"
	"github.com/ironpool-dev/ironpool/internal/fleet/orders"
	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
	"github.com/ironpool-dev/ironpool/internal/sdk/hostrules"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
)

// completeInstance fills in what an apply of ours will, so that a manifest may leave it out.
func (r *Report) completeInstance(document manifest.Document, sent *unstructured.Unstructured) {
	spec, hasSpec := sent.Object["spec"].(map[string]any)
	if !hasSpec {
		return
	}
	switch spec["externalHostID"] {
	case "":
		r.warn(
			document,
			"spec.externalHostID",
			`"" wipes an allocated host when kubectl or a GitOps tool applies it: leave it out, and use 'ironpool apply'`,
		)
	case nil:
		spec["externalHostID"] = ""
	}
	attachments, _ := spec["networkAttachments"].([]any)
	for _, item := range attachments {
		if attachment, ok := item.(map[string]any); ok && len(attachments) > 1 && attachment["primary"] == nil {
			attachment["primary"] = false
		}
	}
	parameters, _ := spec["templateParameters"].(string)
	if _, err := baremetal.StableParameters(parameters, ""); err != nil {
		r.warn(document, "spec.templateParameters", "%w; the server takes it, but 'ironpool apply' does not", err)
	}
}

func (r *Report) checkInstance(document manifest.Document, defaulted *unstructured.Unstructured) {
	instance, err := convert.To[osacv1alpha1.BareMetalInstance](defaulted)
	if err != nil {
		r.fail(document, "", err)
		return
	}
	if fault := hostrules.AttachmentFault(instance.Spec); fault != nil {
		r.warn(document, "spec.networkAttachments", "%w", fault)
	}
}

func (r *Report) checkHostPool(document manifest.Document, defaulted *unstructured.Unstructured) {
	const at = "spec.profile.templateParameters"
	parameters, _ := valueAt(defaulted, at)
	text, _ := parameters.(string)
	if _, err := baremetal.StableParameters(text, ""); err != nil {
		r.warn(document, at, "%w", err)
	}
}

// checkOrder finds what the server stores, and the controller then calls Invalid. It cannot see the catalog or a Secret.
func (r *Report) checkOrder(document manifest.Document, defaulted *unstructured.Unstructured) {
	order, err := convert.To[fulfillmentv1alpha1.Order](defaulted)
	if err != nil {
		r.fail(document, "", err)
		return
	}
	if order.Spec.CatalogItem == "" {
		r.fail(document, "spec.catalogItem", errors.New("is empty"))
	}
	if at, err := orders.Check(order.Spec); err != nil {
		r.fail(document, at, err)
	}
}
