# The front cluster: the CRD of orders, the controller and the rights that it needs.
# Build an image from examples/baremetal and name it below.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: orders.fulfillment.ironpool.dev}
spec:
  group: fulfillment.ironpool.dev
  scope: Namespaced
  names: {kind: Order, plural: orders}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: State, type: string, jsonPath: .status.state}
        - {name: Hub, type: string, jsonPath: .status.placement.hub}
        - {name: Message, type: string, jsonPath: .status.message}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          x-kubernetes-validations:
            - rule: "!has(oldSelf.status) || !has(oldSelf.status.placement) || (has(self.spec.catalogItem) && self.spec.catalogItem == oldSelf.spec.catalogItem)"
              message: spec.catalogItem cannot be changed once the order is placed
          properties:
            spec:
              type: object
              required: [runStrategy]
              properties:
                tenant: {type: string, maxLength: 253, description: Who the host is for.}
                catalogItem: {type: string, maxLength: 253, description: A key of the ConfigMap catalog.}
                runStrategy: {type: string, enum: [Always, Halted], description: Whether the host is on or off.}
                sshPublicKey: {type: string, description: One line of an authorized_keys file.}
                userDataSecret: {type: string, description: A Secret in this namespace with the key userdata.}
                templateParameters: {type: object, x-kubernetes-preserve-unknown-fields: true, description: Inputs of the template.}
                restartTrigger: {type: integer, format: int64, description: Change it to restart the host.}
                provisionTrigger:
                  type: integer
                  format: int64
                  description: Raise it to let a held edit of the SSH key, parameters or user data provision the host again, which wipes it.
            status:
              type: object
              properties:
                state: {type: string, description: "Invalid, Pending, Placed, Blocked, or the state of the instance."}
                message: {type: string, description: "Why the order is Invalid, Pending, Blocked or Failed, or that an edit is held."}
                binding:
                  type: object
                  description: What ties the order to its host. An annotation has a copy, for backups.
                  properties:
                    order: {type: string}
                    id: {type: string}
                    cluster: {type: string}
                placement:
                  type: object
                  description: Where and as what the order is fulfilled.
                  x-kubernetes-validations: [{rule: self == oldSelf, message: cannot be changed}]
                  properties:
                    hub: {type: string}
                    namespace: {type: string}
                    templateID: {type: string}
                    hostType: {type: string}
                    selector:
                      type: object
                      properties:
                        hostSelector: {type: object, additionalProperties: {type: string}}
                    backend: {type: string}
---
apiVersion: v1
kind: Namespace
metadata: {name: ironpool}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: ironpool-baremetal, namespace: ironpool}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: ironpool-baremetal, namespace: ironpool}
rules:
  - {apiGroups: [fulfillment.ironpool.dev], resources: [orders], verbs: [list, watch, patch]}
  - {apiGroups: [fulfillment.ironpool.dev], resources: [orders/status], verbs: [update]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [catalog], verbs: [list, watch]}
  - {apiGroups: [""], resources: [secrets], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [ironpool-baremetal], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: ironpool-baremetal, namespace: ironpool}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ironpool-baremetal}
subjects: [{kind: ServiceAccount, name: ironpool-baremetal, namespace: ironpool}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: ironpool-baremetal, namespace: ironpool}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: ironpool-baremetal}
  template:
    metadata:
      labels: {app.kubernetes.io/name: ironpool-baremetal}
    spec:
      serviceAccountName: ironpool-baremetal
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: controller
          image: example.com/ironpool-baremetal:replace-me # where you have pushed the archive from `make image`
          args: ["--health-address=:8081"]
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
