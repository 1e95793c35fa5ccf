package main

import (
	"encoding/json"
	"fmt"
	"os"

	karpenterv1beta1 "github.com/ironpool-dev/ironpool/api/karpenter/v1beta1"
	karpenterac "github.com/ironpool-dev/ironpool/applyconfiguration/karpenter/v1beta1"
	"github.com/ironpool-dev/ironpool/pkg/manifest"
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
	documents, err := manifest.ReadPaths(os.Stdin, file)
	if err != nil {
		return document{}, err
	}
	if len(documents) != 1 || documents[0].Object.GetKind() != "OpenshiftNodePool" {
		return document{}, fmt.Errorf("%s must hold one OpenshiftNodePool and nothing else", file)
	}
	body, err := documents[0].Object.MarshalJSON()
	return document{documents[0].Object.GetName(), body}, err
}
