package testenv

import (
	"os"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// schemalessEC2NodeClassCRD takes any EC2NodeClass.
func schemalessEC2NodeClassCRD(t testing.TB) *apiextensionsv1.CustomResourceDefinition {
	return Decode[apiextensionsv1.CustomResourceDefinition](t, `
metadata: {name: ec2nodeclasses.karpenter.k8s.aws}
spec:
  group: karpenter.k8s.aws
  scope: Cluster
  names: {kind: EC2NodeClass, plural: ec2nodeclasses}
  versions:
    - {name: v1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}`)
}

// EC2NodeClassCRD is the real CRD where upstream's files are at hand.
func EC2NodeClassCRD(t testing.TB) *apiextensionsv1.CustomResourceDefinition {
	if os.Getenv("IRONPOOL_UPSTREAM") == "" {
		return schemalessEC2NodeClassCRD(t)
	}
	return UpstreamCRD(t, "ec2nodeclasses")
}
