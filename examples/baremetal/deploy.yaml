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
  # It patches only the finalizer that keeps a hub's record while orders need it.
  - {apiGroups: [""], resources: [secrets], verbs: [get, list, watch, patch]}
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
                description: restartTrigger restarts the host whenever it is raised.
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
                  Invalid. Once the order has a host, a change is held for good.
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
            default:
              observedGeneration: 0
            description: status is what the controller last saw. Its default makes
              other tools take a new order for in progress.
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
                  restartTrigger:
                    description: restartTrigger is the highest spec.restartTrigger
                      that has been used up.
                    format: int64
                    type: integer
                type: object
              conditions:
                description: conditions are Ready and Held.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              message:
                description: message says why the order is Invalid, Pending, Blocked
                  or Failed, or that an edit is held.
                type: string
              observedGeneration:
                description: observedGeneration is the metadata.generation that the
                  state describes.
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
