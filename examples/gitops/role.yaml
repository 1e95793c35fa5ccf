# All that a pull request's job needs. It can change nothing, and reads no Secret.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: ironpool-gate}
rules:
  - apiGroups: [karpenter.hypershift.openshift.io, karpenter.sh, karpenter.k8s.aws, osac.openshift.io, fulfillment.ironpool.dev]
    resources: ["*"]
    verbs: [get, list]
  - {apiGroups: [karpenter.azure.com, eks.amazonaws.com], resources: ["*"], verbs: [get, list]} # Add the group of any other provider's class.
  - {apiGroups: [machineconfiguration.openshift.io], resources: [osimagestreams, machineconfigpools], verbs: [get, list]}
  - {apiGroups: [argoproj.io], resources: [applications, applicationsets], verbs: [list]}
  - {apiGroups: [kustomize.toolkit.fluxcd.io, helm.toolkit.fluxcd.io, source.toolkit.fluxcd.io], resources: ["*"], verbs: [list]}
  - {apiGroups: [config.openshift.io], resources: [clusterversions, infrastructures], verbs: [get]}
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list]}
  - {apiGroups: [""], resources: [nodes, events], verbs: [list]}
  - {apiGroups: [""], resources: [configmaps, namespaces], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: ironpool-gate}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ironpool-gate}
subjects: [{kind: ServiceAccount, name: ironpool-gate, namespace: default}]
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: ironpool-gate, namespace: default}
