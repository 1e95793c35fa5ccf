package main

import (
	"encoding/json"
	"fmt"
	"os"

	"sigs.k8s.io/yaml"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	karpenterac "github.com/ironpool-dev/ironpool/applyconfiguration/karpenter/v1beta1"
)

// document is a pool as JSON, so that a file is applied exactly as it is written.
type document struct {
	name string
	json []byte
}

func loadPool(file string) (document, error) {
	if file != "" {
		return readPool(file)
	}
	pool := karpenterac.OpenshiftNodePool("general").WithSpec(karpenterac.OpenshiftNodePoolSpec().
		WithTemplate(karpenterac.NodeClaimTemplate().WithSpec(karpenterac.NodeClaimTemplateSpec().
			WithNodeClassRef(karpenterac.NodeClassReference().
				WithGroup(karpenterv1beta1.GroupName).WithKind(karpenterv1beta1.KindOpenshiftEC2NodeClass).WithName("default")).
			WithRequirements(karpenterac.Requirement().
				WithKey("kubernetes.io/arch").WithOperator(karpenterv1beta1.OperatorIn).WithValues("amd64")))))
	body, err := json.Marshal(pool)
	return document{*pool.Name, body}, err
}

func readPool(file string) (document, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return document{}, err
	}
	var pool karpenterv1beta1.OpenshiftNodePool
	if err := yaml.UnmarshalStrict(text, &pool); err != nil {
		return document{}, fmt.Errorf("%s: %w", file, err)
	}
	body, err := yaml.YAMLToJSON(text)
	return document{pool.Name, body}, err
}
