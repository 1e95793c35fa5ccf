package memserver

import (
	"context"
	"slices"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/warning"
	"k8s.io/kube-aggregator/pkg/apis/apiregistration"
)

// warnOfWhatIsNotActedOn warns of an object that a real cluster would act on and this one will not, so that no test passes by mistake.
func warnOfWhatIsNotActedOn(ctx context.Context, write admission.Attributes) {
	if write.GetSubresource() != "" {
		return
	}
	warn := func(why string) { warning.AddWarning(ctx, "", write.GetKind().Kind+" "+write.GetName()+" "+why) }
	switch object := write.GetObject().(type) {
	case *admissionregistrationv1.MutatingAdmissionPolicy:
		warn("is stored, but a fake cluster will not apply it")
	case *apiregistration.APIService:
		if object.Spec.Service != nil {
			warn("is stored, but a fake cluster will send no request to its service")
		}
	case *apiextensions.CustomResourceDefinition:
		hasWebhook := object.Spec.Conversion != nil && object.Spec.Conversion.Strategy == apiextensions.WebhookConverter
		if !hasWebhook && versionsDiffer(object) {
			warn("has versions with different schemas and no conversion webhook, so one version's fields are lost in another")
		}
	}
}

// versionsDiffer compares the versions in use. In this form of a CRD, versions that are all alike have no schema of their own.
func versionsDiffer(crd *apiextensions.CustomResourceDefinition) bool {
	var schemas []*apiextensions.CustomResourceValidation
	for _, version := range crd.Spec.Versions {
		if version.Served || version.Storage {
			schemas = append(schemas, version.Schema)
		}
	}
	return slices.ContainsFunc(schemas, func(other *apiextensions.CustomResourceValidation) bool {
		return !equality.Semantic.DeepEqual(other, schemas[0])
	})
}
