# Optional and experimental: the further rights to derive a class for each stream, on self-managed OpenShift on AWS.
# Name the stubs of your own MachineConfigPools below, and start the controller with --region.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: ironpool-nodepool-classes}
rules:
  - apiGroups: [karpenter.k8s.aws]
    resources: [ec2nodeclasses]
    verbs: [create, update, delete]
  - apiGroups: [machineconfiguration.openshift.io]
    resources: [machineconfigpools]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: ironpool-nodepool-classes}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ironpool-nodepool-classes}
subjects: [{kind: ServiceAccount, name: ironpool-nodepool, namespace: ironpool}]
---
# This namespace also holds the cloud's credentials, so each stub is named: <MachineConfigPool>-user-data-managed.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: ironpool-nodepool-classes, namespace: openshift-machine-api}
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [worker-user-data-managed, worker-10-user-data-managed]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: ironpool-nodepool-classes, namespace: openshift-machine-api}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ironpool-nodepool-classes}
subjects: [{kind: ServiceAccount, name: ironpool-nodepool, namespace: ironpool}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: ironpool-nodepool-classes, namespace: openshift-machine-config-operator}
rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [coreos-bootimages], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: ironpool-nodepool-classes, namespace: openshift-machine-config-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ironpool-nodepool-classes}
subjects: [{kind: ServiceAccount, name: ironpool-nodepool, namespace: ironpool}]
