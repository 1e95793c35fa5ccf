// Package crds holds the CustomResourceDefinitions of ironpool's kinds, and installs them.
package crds

import (
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

func decode(text string) *apiextensionsv1.CustomResourceDefinition {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if err := yaml.UnmarshalStrict([]byte(text), crd); err != nil {
		panic(fmt.Sprintf("decode an embedded CRD: %v", err)) // generated at build time, so no input can cause this
	}
	return crd
}
