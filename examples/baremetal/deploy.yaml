# The front cluster: the CRD of orders, the controller and the rights that it needs.
# Build an image from examples/baremetal and name it below.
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
  - {apiGroups: [fulfillment.ironpool.dev], resources: [orders], verbs: [get, list, watch, patch]}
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

# make generate writes the rest of this file.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: orders.fulfillment.ironpool.dev
spec:
  group: fulfillment.ironpool.dev
  names:
    kind: Order
    listKind: OrderList
    plural: orders
    singular: order
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.state
      name: State
      type: string
    - jsonPath: .status.placement.hub
      name: Hub
      type: string
    - jsonPath: .status.message
      name: Message
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Order asks for one host from the catalog. It becomes a BareMetalInstance
          on one of the hubs.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: spec is the host that the tenant wants.
            properties:
              catalogItem:
                description: catalogItem is a key of the ConfigMap catalog. It cannot
                  be changed once the order is placed.
                maxLength: 253
                type: string
              provisionTrigger:
                description: |-
                  provisionTrigger, when it is raised, lets a held edit of the SSH key, parameters or user data
                  provision the host again, which wipes it.
                format: int64
                type: integer
              restartTrigger:
                description: restartTrigger restarts the host whenever its value changes.
                format: int64
                type: integer
              runStrategy:
                description: runStrategy says whether the host is on (Always) or off
                  (Halted).
                enum:
                - Always
                - Halted
                type: string
              sshPublicKey:
                description: sshPublicKey is one line of an authorized_keys file.
                type: string
              templateParameters:
                description: templateParameters is an object with the inputs of the
                  catalog item's template.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              tenant:
                description: tenant is who the host is for. An order with none is
                  Invalid.
                maxLength: 253
                type: string
              userDataSecret:
                description: userDataSecret names a Secret in this namespace with
                  the key userdata.
                type: string
            required:
            - runStrategy
            type: object
          status:
            description: status is what the controller last saw.
            properties:
              binding:
                description: binding ties the order to its host. An annotation has
                  a copy, for backups.
                properties:
                  cluster:
                    description: cluster is the UID of the hub's namespace.
                    type: string
                  id:
                    description: id names and labels the instance. It is the UID that
                      the order had when it was placed.
                    type: string
                  order:
                    description: |-
                      order is a digest of the order's namespace and name. Unlike the name itself, it stays behind
                      when someone renames a copy by search and replace.
                    type: string
                  provisionTrigger:
                    description: provisionTrigger is the highest spec.provisionTrigger
                      that has been used up.
                    format: int64
                    type: integer
                type: object
              message:
                description: message says why the order is Invalid, Pending, Blocked
                  or Failed, or that an edit is held.
                type: string
              observedGeneration:
                description: |-
                  observedGeneration is the metadata.generation that the state describes.
                  It is unset on an order whose state has not changed since an earlier release wrote it.
                format: int64
                type: integer
              placement:
                description: placement says where and as what the order is fulfilled.
                  It cannot be changed.
                properties:
                  backend:
                    description: 'backend is what manages the hub''s hosts: metal3,
                      bcm or openstack. Unset is metal3.'
                    type: string
                  hostType:
                    description: hostType is the kind of machine.
                    type: string
                  hub:
                    description: hub is the name of the hub's record.
                    type: string
                  namespace:
                    description: namespace is the instance's, on the hub.
                    type: string
                  selector:
                    description: selector narrows down the hosts that may be allocated.
                    properties:
                      hostSelector:
                        additionalProperties:
                          type: string
                        description: hostSelector holds attributes, such as rack or
                          zone, that the host must have.
                        type: object
                    type: object
                  templateID:
                    description: templateID names the template that provisions the
                      host.
                    type: string
                type: object
                x-kubernetes-validations:
                - message: cannot be changed
                  rule: self == oldSelf
              state:
                description: state is Invalid, Pending, Placed or Blocked, or else
                  the state of the order's instance.
                type: string
              userDataDigest:
                description: userDataDigest identifies the user data that the host
                  was provisioned with.
                type: string
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: spec.catalogItem cannot be changed once the order is placed
          rule: '!has(oldSelf.status) || !has(oldSelf.status.placement) || (has(self.spec.catalogItem)
            && self.spec.catalogItem == oldSelf.spec.catalogItem)'
    served: true
    storage: true
    subresources:
      status: {}
