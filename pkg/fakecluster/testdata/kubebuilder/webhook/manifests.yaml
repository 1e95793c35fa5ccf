---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  creationTimestamp: null
  name: validating-webhook-configuration
webhooks:
- name: deny.example.test
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig:
    caBundle: Cg==
    service: {name: webhook-service, namespace: system, path: /deny}
  rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]
