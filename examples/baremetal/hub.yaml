# Each hub: the account whose kubeconfig goes into the hub's record, and the rights that it needs.
apiVersion: v1
kind: Namespace
metadata: {name: hosts}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: ironpool-baremetal, namespace: hosts}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: ironpool-baremetal, namespace: hosts}
rules:
  - {apiGroups: [osac.openshift.io], resources: [baremetalinstances], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [""], resources: [secrets], verbs: [get, create, update, delete]}
  # The UID of this one namespace tells this cluster from any other.
  - {apiGroups: [""], resources: [namespaces], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: ironpool-baremetal, namespace: hosts}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ironpool-baremetal}
subjects: [{kind: ServiceAccount, name: ironpool-baremetal, namespace: hosts}]
