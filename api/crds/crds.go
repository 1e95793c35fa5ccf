// Package crds holds the CustomResourceDefinitions of ironpool's kinds, and installs them.
package crds

import (
	_ "embed"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

var (
	//go:embed karpenter.hypershift.openshift.io_openshiftnodepools.yaml
	openshiftNodePool string
	//go:embed osac.openshift.io_baremetalinstances.yaml
	bareMetalInstance string
	//go:embed machineconfiguration.openshift.io_osimagestreams.yaml
	osImageStream string
)

// OpenshiftNodePool returns a new copy of the CRD that this project owns.
func OpenshiftNodePool() *apiextensionsv1.CustomResourceDefinition { return decode(openshiftNodePool) }

// BareMetalInstance returns a new copy of a CRD that accepts what any revision of OSAC's does. OSAC owns the kind.
func BareMetalInstance() *apiextensionsv1.CustomResourceDefinition { return decode(bareMetalInstance) }

// OSImageStream returns a new copy of a CRD with the schema of the one that OpenShift owns.
func OSImageStream() *apiextensionsv1.CustomResourceDefinition { return decode(osImageStream) }

// All returns new copies of all the CRDs.
func All() []*apiextensionsv1.CustomResourceDefinition {
	return []*apiextensionsv1.CustomResourceDefinition{OpenshiftNodePool(), BareMetalInstance(), OSImageStream()}
}

func decode(text string) *apiextensionsv1.CustomResourceDefinition {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if err := yaml.UnmarshalStrict([]byte(text), crd); err != nil {
		panic(fmt.Sprintf("decode an embedded CRD: %v", err)) // generated at build time, so no input can cause this
	}
	return crd
}
