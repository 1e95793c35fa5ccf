# The controller and the rights that it needs. Build an image from examples/nodepool and name it below.
apiVersion: v1
kind: Namespace
metadata: {name: ironpool}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: ironpool-nodepool, namespace: ironpool}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: ironpool-nodepool}
rules:
  # An apply that creates is checked against resourceNames; a plain create could not be.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [openshiftnodepools.karpenter.hypershift.openshift.io]
    verbs: [create, patch]
  - apiGroups: [karpenter.hypershift.openshift.io]
    resources: [openshiftnodepools]
    verbs: [get, list, watch, patch]
  - apiGroups: [karpenter.hypershift.openshift.io]
    resources: [openshiftnodepools/status]
    verbs: [patch]
  # For blockOwnerDeletion, where the server enforces owner reference permissions as OpenShift does.
  - apiGroups: [karpenter.hypershift.openshift.io]
    resources: [openshiftnodepools/finalizers]
    verbs: [update]
  - apiGroups: [karpenter.sh]
    resources: [nodepools]
    verbs: [get, list, watch, create, patch, delete]
  # To mark claims for a backup. After a restore, to give them their owner back, or delete them with their pool.
  - apiGroups: [karpenter.sh]
    resources: [nodeclaims]
    verbs: [list, watch, patch, delete]
  - apiGroups: [karpenter.sh]
    resources: [nodepools/finalizers]
    verbs: [update]
  # To tell a plain class from one to derive from. Deriving also needs derived-classes.yaml.
  - apiGroups: [karpenter.k8s.aws]
    resources: [ec2nodeclasses]
    verbs: [get, list, watch]
  - apiGroups: [config.openshift.io]
    resources: [infrastructures]
    resourceNames: [cluster]
    verbs: [get]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  - apiGroups: [config.openshift.io]
    resources: [clusterversions]
    verbs: [list, watch]
  - apiGroups: [machineconfiguration.openshift.io]
    resources: [osimagestreams]
    verbs: [list, watch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
    verbs: [list, watch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicies]
    resourceNames: [karpenter.nodepool.hypershift.io, karpenter-scale.nodepool.hypershift.io]
    verbs: [get, create, update, patch, delete]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingadmissionpolicybindings]
    resourceNames: [karpenter-binding.nodepool.hypershift.io, karpenter-scale-binding.nodepool.hypershift.io]
    verbs: [get, create, update, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: ironpool-nodepool}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: ironpool-nodepool}
subjects: [{kind: ServiceAccount, name: ironpool-nodepool, namespace: ironpool}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: ironpool-nodepool, namespace: ironpool}
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [list, watch]}
  - {apiGroups: [""], resources: [secrets], verbs: [list, watch, create, patch, delete]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [ironpool-nodepool], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: ironpool-nodepool, namespace: ironpool}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ironpool-nodepool}
subjects: [{kind: ServiceAccount, name: ironpool-nodepool, namespace: ironpool}]
---
# One Lease for the whole cluster, so that controllers in two namespaces do not both work.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: ironpool-nodepool, namespace: kube-system}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [ironpool-nodepool], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: ironpool-nodepool, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ironpool-nodepool}
subjects: [{kind: ServiceAccount, name: ironpool-nodepool, namespace: ironpool}]
---
# Events on cluster-scoped objects are kept in the namespace default.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: ironpool-nodepool-events, namespace: default}
rules:
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: ironpool-nodepool-events, namespace: default}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ironpool-nodepool-events}
subjects: [{kind: ServiceAccount, name: ironpool-nodepool, namespace: ironpool}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: ironpool-nodepool, namespace: ironpool}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: ironpool-nodepool}
  template:
    metadata:
      labels: {app.kubernetes.io/name: ironpool-nodepool}
    spec:
      serviceAccountName: ironpool-nodepool
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: controller
          image: example.com/ironpool-nodepool:replace-me # where you have pushed the archive from `make image`
          args: ["--health-address=:8081"]
          ports: [{name: metrics, containerPort: 8081}]
          livenessProbe:
            httpGet: {path: /healthz, port: 8081}
          readinessProbe:
            httpGet: {path: /readyz, port: 8081}
          resources:
            requests: {cpu: 10m, memory: 128Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
