package ec2

import (
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"fmt"

	"github.com/awslabs/operatorpkg/status"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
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

// Karpenter looks for the kind of a class in client-go's global scheme, and nowhere else.
func init() {
	scheme.Scheme.AddKnownTypes(Kind.GroupVersion(), &EC2NodeClass{}, &EC2NodeClassList{})
	metav1.AddToGroupVersion(scheme.Scheme, Kind.GroupVersion())
}

// CRD returns a definition that stores any class which the provider's accepts.
func CRD() *apiextensionsv1.CustomResourceDefinition {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	if err := yaml.UnmarshalStrict(definition, crd); err != nil {
		panic(fmt.Sprintf("decode an embedded CRD: %v", err)) // generated at build time, so no input can cause this
	}
	return crd
}

// Hash covers the settings but not the selectors, as the provider's does.
func (c *EC2NodeClass) Hash() (string, error) {
	settings := c.Spec
	settings.AMISelectorTerms = nil
	text, err := json.Marshal(settings)
	return fmt.Sprintf("%.8x", sha256.Sum256(text)), err
}

// StatusConditions is how Karpenter reads and sets a class's readiness.
func (c *EC2NodeClass) StatusConditions(options ...status.ForOption) status.ConditionSet {
	return status.NewReadyConditions(ConditionAMIsReady).For(c, options...)
}

// GetConditions is part of status.Object.
func (c *EC2NodeClass) GetConditions() []status.Condition { return c.Status.Conditions }

// SetConditions is part of status.Object.
func (c *EC2NodeClass) SetConditions(conditions []status.Condition) { c.Status.Conditions = conditions }
