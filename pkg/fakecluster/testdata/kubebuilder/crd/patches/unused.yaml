apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: machines.example.test
  annotations: {cert-manager.io/inject-ca-from: system/serving}
