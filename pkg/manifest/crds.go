package manifest

import (
	"errors"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/ironpool-dev/ironpool/internal/sdk/convert"
)

// CRDs reads the CustomResourceDefinitions at each path, which must have one. Other objects are ignored.
// A patch of a CRD, such as kubebuilder's for a conversion webhook, is merged in if a kustomization lists it, and is else left out.
func (r Reader) CRDs(paths ...string) (all []*apiextensionsv1.CustomResourceDefinition, err error) {
	for _, path := range paths {
		documents, err := r.crdsAt(path)
		if err != nil {
			return nil, err
		}
		for _, document := range documents {
			crd, err := convert.To[apiextensionsv1.CustomResourceDefinition](document.Object)
			if err != nil {
				return nil, Errors{document.ErrorAt("", err)}
			}
			all = append(all, crd)
		}
	}
	return all, nil
}

func (r Reader) crdsAt(path string) ([]Document, error) {
	var patchFiles []string
	r.onPatch = func(file string) { patchFiles = append(patchFiles, file) }
	documents, err := r.Read(path)
	if err != nil {
		return nil, err
	}
	documents = slices.DeleteFunc(documents, func(document Document) bool {
		// A whole CRD has at least one of these. The server says so if it lacks the other.
		spec, _ := document.Object.Object["spec"].(map[string]any)
		return !isCRD(document) || (document.File != path && spec["names"] == nil && spec["group"] == nil)
	})
	if len(documents) == 0 {
		return nil, Errors{fileError(path, errors.New("it has no CustomResourceDefinition of apiextensions.k8s.io/v1"))}
	}
	for _, file := range patchFiles {
		if err := r.applyPatches(documents, file); err != nil {
			return nil, err
		}
	}
	return documents, nil
}

func isCRD(document Document) bool {
	return document.Object.GroupVersionKind() == apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition")
}

func (r Reader) applyPatches(crds []Document, file string) error {
	if !meantAsObjects(file) {
		return nil // It is a JSON patch, which only a build applies.
	}
	patches, err := r.Read(file)
	if err != nil {
		return err
	}
	for _, patch := range patches {
		i := slices.IndexFunc(crds, func(crd Document) bool { return isCRD(patch) && crd.Object.GetName() == patch.Object.GetName() })
		if i < 0 {
			continue
		}
		merged, err := strategicpatch.StrategicMergeMapPatch(crds[i].Object.Object, patch.Object.Object, apiextensionsv1.CustomResourceDefinition{})
		if err != nil {
			return Errors{patch.ErrorAt("", err)}
		}
		crds[i].Object.Object = merged
	}
	return nil
}
