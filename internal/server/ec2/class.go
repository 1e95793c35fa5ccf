package ec2

import (
	_ "embed"
	"fmt"
	"strconv"
	"strings"

	"github.com/awslabs/operatorpkg/status"
	"github.com/mitchellh/hashstructure/v2"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/yaml"
)

// The annotations by which the provider compares a claim with its class.
const (
	AnnotationHash        = "karpenter.k8s.aws/ec2nodeclass-hash"
	AnnotationHashVersion = "karpenter.k8s.aws/ec2nodeclass-hash-version"
)

// ConditionAMIsReady is False while the selectors find no image.
const ConditionAMIsReady = "AMIsReady"

// Kind is the class's group, version and kind.
var Kind = schema.GroupVersionKind{Group: "karpenter.k8s.aws", Version: "v1", Kind: "EC2NodeClass"}

//go:embed karpenter.k8s.aws_ec2nodeclasses.yaml
var definition []byte

// CRD returns a definition that stores any class which the provider's accepts.
func CRD() *apiextensionsv1.CustomResourceDefinition {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if err := yaml.UnmarshalStrict(definition, crd); err != nil {
		panic(fmt.Sprintf("decode an embedded CRD: %v", err)) // generated at build time, so no input can cause this
	}
	return crd
}

// Object is a class in the form that Karpenter takes. Karpenter looks for the kind of a typed class in client-go's
// global scheme, where the provider's own type may be. An unstructured one needs no entry there.
//
// +kubebuilder:object:generate=false
type Object struct{ unstructured.Unstructured }

// NewObject returns an empty class.
func NewObject() *Object {
	object := &Object{}
	object.SetGroupVersionKind(Kind)
	return object
}

// DeepCopyObject is part of runtime.Object.
func (o *Object) DeepCopyObject() runtime.Object { return &Object{*o.DeepCopy()} }

// Typed returns the fields that a simulated machine reads.
func (o *Object) Typed() (*EC2NodeClass, error) {
	class := &EC2NodeClass{}
	return class, runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, class)
}

// Hash covers what the provider's does: all of the spec but the selectors and ipPrefixCount, whatever the order of a list.
// Like that one it takes the family that the class resolves to, and each volume's size as a quantity.
func (o *Object) Hash() (string, error) {
	settings, _, err := unstructured.NestedMap(o.Object, "spec")
	if err != nil {
		return "", err
	}
	settings["amiFamily"] = familyOf(settings)
	if err := respellSizes(settings); err != nil {
		return "", err
	}
	for _, field := range []string{
		"amiSelectorTerms", "subnetSelectorTerms", "securityGroupSelectorTerms", "capacityReservationSelectorTerms", "ipPrefixCount",
	} {
		delete(settings, field)
	}
	hash, err := hashstructure.Hash(settings, hashstructure.FormatV2, &hashstructure.HashOptions{SlicesAsSets: true})
	return strconv.FormatUint(hash, 10), err
}

func familyOf(spec map[string]any) any {
	byAlias := map[string]string{
		"al2": "AL2", "al2023": "AL2023", "bottlerocket": "Bottlerocket", "windows2019": "Windows2019", "windows2022": "Windows2022", "windows2025": "Windows2025",
	}
	if family, isSet := spec["amiFamily"]; isSet {
		return family
	}
	terms, _ := spec["amiSelectorTerms"].([]any)
	for _, term := range terms {
		if alias, hasAlias := term.(map[string]any)["alias"].(string); hasAlias {
			return byAlias[strings.Split(alias, "@")[0]]
		}
	}
	return "Custom"
}

func respellSizes(spec map[string]any) error {
	mappings, _ := spec["blockDeviceMappings"].([]any)
	for _, mapping := range mappings {
		volume, _ := mapping.(map[string]any)["ebs"].(map[string]any)
		if written, hasSize := volume["volumeSize"].(string); hasSize {
			size, err := resource.ParseQuantity(written)
			if err != nil {
				return fmt.Errorf("volumeSize %q: %w", written, err)
			}
			volume["volumeSize"] = size.Value()
		}
	}
	return nil
}

// StatusConditions is how Karpenter reads and sets a class's readiness.
func (o *Object) StatusConditions(options ...status.ForOption) status.ConditionSet {
	return status.NewReadyConditions(ConditionAMIsReady).For(o, options...)
}

// GetConditions is part of status.Object.
func (o *Object) GetConditions() []status.Condition {
	class, err := o.Typed()
	utilruntime.Must(err) // The server has held the class to its schema.
	return class.Status.Conditions
}

// SetConditions is part of status.Object.
func (o *Object) SetConditions(conditions []status.Condition) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&Status{Conditions: conditions})
	utilruntime.Must(err)
	utilruntime.Must(unstructured.SetNestedField(o.Object, content["conditions"], "status", "conditions"))
}
