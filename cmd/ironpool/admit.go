package main

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/ironpool-dev/ironpool/internal/kinds"
	"github.com/ironpool-dev/ironpool/pkg/baremetal"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
)

// admit returns the objects to apply, or every reason why none may be.
func (a *app) admit(files []string) (objects []*unstructured.Unstructured, err error) {
	documents, faults := a.read(files)
	seen := map[string]manifest.Document{}
	for _, document := range documents {
		object := document.Object
		if !isOurs(object) {
			faults = append(faults, document.ErrorAt("kind", fmt.Errorf("ironpool does not apply %s: use kubectl", object.GetKind())))
			continue
		}
		if kind, _ := kinds.Of(object.GroupVersionKind()); !kind.Namespaced {
			object.SetNamespace("")
		} else if err := a.placeInNamespace(object); err != nil {
			faults = append(faults, document.ErrorAt("metadata.namespace", err))
		}
		sent := asSent(object)
		if object.GetKind() == kindPool && len(object.GetName()) > content.LabelValueMaxLength {
			// Only the server knows whether such a pool is stored already, and so may still be changed.
			a.notice("warning: %s", document.ErrorAt("metadata.name", errors.New("over 63 characters, so the server refuses a new pool")))
			sent.SetName("stored")
		}
		_, errs := a.check(document, sent)
		faults = append(append(faults, errs...), checkParameters(document)...)
		if first, twice := seen[describe(object)]; twice || object.GetName() == "" {
			problem := fmt.Errorf("%s is also at %s:%d", describe(object), first.File, first.Line)
			if object.GetName() == "" {
				problem = errors.New("apply needs a name")
			}
			faults = append(faults, document.ErrorAt("metadata.name", problem))
		}
		seen[describe(object)], objects = document, append(objects, object)
	}
	if len(faults) > 0 {
		a.notice("nothing was applied:")
		return nil, inOrder(faults)
	}
	if len(objects) == 0 {
		return nil, errNoneOfOurs
	}
	return objects, nil
}

func (a *app) placeInNamespace(object *unstructured.Unstructured) error {
	namespace, fromFlag, err := a.cluster.ToRawKubeConfigLoader().Namespace()
	switch {
	case object.GetNamespace() != "" && (!fromFlag || object.GetNamespace() == namespace):
		return nil
	case err != nil:
		return fmt.Errorf("is unset, and the kubeconfig gives none: %w", err)
	case object.GetNamespace() != "":
		return fmt.Errorf("is %q, but --namespace is %q", object.GetNamespace(), namespace)
	}
	object.SetNamespace(namespace)
	return nil
}

// asSent fills in what baremetal.Apply will, so that a manifest may leave it out.
func asSent(object *unstructured.Unstructured) *unstructured.Unstructured {
	object = object.DeepCopy()
	spec, ok := object.Object["spec"].(map[string]any)
	if !ok || object.GetKind() != kindInstance {
		return object
	}
	if spec["externalHostID"] == nil {
		spec["externalHostID"] = ""
	}
	attachments, _ := spec["networkAttachments"].([]any)
	for _, item := range attachments {
		if attachment, ok := item.(map[string]any); ok && attachment["primary"] == nil {
			attachment["primary"] = false
		}
	}
	return object
}

// checkParameters finds what baremetal.Apply would refuse, though the CRD takes any string.
func checkParameters(document manifest.Document) manifest.Errors {
	spec, _ := document.Object.Object["spec"].(map[string]any)
	parameters, _ := spec["templateParameters"].(string)
	if _, err := baremetal.StableParameters(parameters, ""); err != nil {
		return manifest.Errors{document.ErrorAt("spec.templateParameters", err)}
	}
	return nil
}
