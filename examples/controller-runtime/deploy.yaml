# The operator's rights and its webhook. On a cluster, add a Deployment, the Service and a certificate for it.
apiVersion: v1
kind: ServiceAccount
metadata: {name: team-operator, namespace: default}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: team-operator}
rules:
  - {apiGroups: [example.com], resources: [teams], verbs: [list, watch, update]}
  # An apply needs patch, and also create while the object is not there.
  - {apiGroups: [karpenter.hypershift.openshift.io], resources: [openshiftnodepools], verbs: [list, watch, create, patch, delete]}
  - {apiGroups: [osac.openshift.io], resources: [baremetalinstances], verbs: [get, list, watch, create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: team-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: team-operator}
subjects: [{kind: ServiceAccount, name: team-operator, namespace: default}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: team-operator}
webhooks:
  - name: teams.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: {name: team-operator, namespace: default, path: /validate-team}
    rules: [{apiGroups: [example.com], apiVersions: [v1], resources: [teams], operations: [UPDATE, DELETE]}]
