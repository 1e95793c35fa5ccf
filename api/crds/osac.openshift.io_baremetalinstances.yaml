---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: baremetalinstances.osac.openshift.io
spec:
  group: osac.openshift.io
  names:
    kind: BareMetalInstance
    listKind: BareMetalInstanceList
    plural: baremetalinstances
    shortNames:
    - bmi
    singular: baremetalinstance
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .spec.hostType
      name: HostType
      type: string
    - jsonPath: .spec.templateID
      name: Template
      type: string
    - jsonPath: .spec.hostClass
      name: HostClass
      type: string
    - jsonPath: .spec.externalHostID
      name: ExternalHostID
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: BareMetalInstance asks a hub cluster for one provisioned physical
          host.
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
            description: spec is the host that is wanted, and the one that the hub's
              operator allocated.
            properties:
              externalHostID:
                description: |-
                  externalHostID is the allocated host's ID in the inventory, or empty before allocation.
                  Only the hub's operator may change it: overwriting it loses the host.
                type: string
              externalHostName:
                description: |-
                  externalHostName is the allocated host's name in the inventory.
                  Only the hub's operator may change it.
                type: string
              hostClass:
                description: |-
                  hostClass is the backend that manages the host, such as "openstack".
                  Only the hub's operator may change it.
                type: string
              hostType:
                description: |-
                  hostType is the kind of machine to allocate. It cannot be changed.
                  A hub with host types requires it. A hub with selectors alone has no such field.
                type: string
                x-kubernetes-validations:
                - message: cannot be changed
                  rule: self == oldSelf
              inventorylabels:
                additionalProperties:
                  type: string
                description: |-
                  inventorylabels are put on the host in the inventory until the instance is deleted.
                  They cannot be changed.
                type: object
                x-kubernetes-validations:
                - message: cannot be changed
                  rule: self == oldSelf
              inventorypersistentlabels:
                additionalProperties:
                  type: string
                description: |-
                  inventorypersistentlabels are put on the host in the inventory and outlast the instance.
                  They win over inventorylabels, and cannot be changed.
                type: object
                x-kubernetes-validations:
                - message: cannot be changed
                  rule: self == oldSelf
              networkAttachments:
                description: |-
                  networkAttachments connect the host's interfaces to subnets. At most 8; of several, exactly
                  one is primary. Once there are some, only their security groups can be changed.
                  A hub with selectors alone takes only one, and no change.
                items:
                  description: NetworkAttachment connects one interface of a host
                    to a subnet.
                  properties:
                    interface:
                      description: |-
                        interface names one of the host type's interfaces. A lone attachment may leave the
                        choice to the hub. It cannot be changed.
                      type: string
                      x-kubernetes-validations:
                      - message: cannot be changed
                        rule: self == oldSelf
                    primary:
                      description: |-
                        primary gives this attachment the default route; a lone attachment has it anyway.
                        With several attachments it must be sent on each, also when false, but a hub with selectors alone
                        refuses false on a lone one. The Go type sends it accordingly. It cannot be changed.
                      type: boolean
                      x-kubernetes-validations:
                      - message: cannot be changed
                        rule: self == oldSelf
                    securityGroupRefs:
                      description: securityGroupRefs are the IDs of the security groups
                        on this interface.
                      items:
                        type: string
                      type: array
                    subnetRef:
                      description: subnetRef is the ID of a subnet that is ready.
                        It cannot be changed.
                      maxLength: 253
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: cannot be changed
                        rule: self == oldSelf
                  required:
                  - subnetRef
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-map-keys:
                - subnetRef
                x-kubernetes-list-type: map
                x-kubernetes-validations:
                - message: the set of attached subnets cannot be changed
                  rule: size(oldSelf) == 0 || (size(self) == size(oldSelf) && self.all(na,
                    oldSelf.exists(old, old.subnetRef == na.subnetRef)))
                - message: 'of several attachments, one must have primary: true and
                    the others primary: false'
                  rule: self.size() <= 1 || self.filter(x, x.primary == true).size()
                    == 1
              networkClass:
                description: networkClass is the kind of network that the host is
                  on. Only the oldest hubs have this field.
                type: string
              restartTrigger:
                description: restartTrigger restarts the host whenever its value changes.
                format: int64
                type: integer
              runStrategy:
                description: |-
                  runStrategy is the power state to keep: Always (on) or Halted (off).
                  When unset, the operator leaves the power alone.
                enum:
                - Always
                - Halted
                type: string
              selector:
                description: selector narrows down the hosts that may be allocated.
                  It cannot be changed.
                properties:
                  hostSelector:
                    additionalProperties:
                      type: string
                    description: hostSelector holds attributes, such as rack or zone,
                      that the host must have.
                    type: object
                type: object
                x-kubernetes-validations:
                - message: cannot be changed
                  rule: self == oldSelf
              templateID:
                description: |-
                  templateID names the template that provisions the host: letters, digits, dots and
                  underscores, with no hyphen.
                pattern: ^[a-zA-Z_][a-zA-Z0-9._]*$
                type: string
              templateParameters:
                description: |-
                  templateParameters is a JSON object, in a string, with the template's inputs.
                  Any change of its bytes provisions the host again.
                type: string
            required:
            - externalHostID
            - templateID
            type: object
            x-kubernetes-validations:
            - fieldPath: .hostType
              message: give a hostType or a selector.hostSelector
              reason: FieldValueRequired
              rule: has(self.hostType) || (has(self.selector) && has(self.selector.hostSelector)
                && size(self.selector.hostSelector) > 0)
            - fieldPath: .hostType
              message: cannot be added or removed
              rule: (has(self.hostType) && size(self.hostType) > 0) == (has(oldSelf.hostType)
                && size(oldSelf.hostType) > 0)
          status:
            description: status is written by the hub's operator.
            properties:
              conditions:
                description: conditions report on allocation, provisioning and power.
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
                type: array
              desiredConfigVersion:
                description: desiredConfigVersion is the operator's hash of the spec.
                type: string
              hardware:
                description: hardware is what the inventory knows of the allocated
                  host.
                properties:
                  nics:
                    description: nics are the host's network interfaces.
                    items:
                      description: NIC is a physical network interface.
                      properties:
                        mac:
                          description: mac is its hardware address, in lower case
                            with colons.
                          pattern: ^[0-9a-f]{2}(:[0-9a-f]{2}){5}$
                          type: string
                      required:
                      - mac
                      type: object
                    type: array
                type: object
              ipDiscoveryJobs:
                description: ipDiscoveryJobs are the latest jobs that look for the
                  host's address, on a hub with selectors alone.
                items:
                  description: Job is one run of a template.
                  properties:
                    blockDeletionOnFailure:
                      description: blockDeletionOnFailure keeps the instance from
                        being deleted if this job fails.
                      type: boolean
                    configVersion:
                      description: configVersion is the desiredConfigVersion that
                        the job ran for.
                      type: string
                    jobID:
                      description: jobID is the job's ID in the automation platform.
                      type: string
                    message:
                      description: message explains the state.
                      type: string
                    state:
                      description: |-
                        state is Pending, Waiting or Running while the job lasts; then Succeeded, Failed or
                        Canceled; or Unknown.
                      enum:
                      - Pending
                      - Waiting
                      - Running
                      - Succeeded
                      - Failed
                      - Canceled
                      - Unknown
                      type: string
                    target:
                      description: target is the manager that got the job, where there
                        are several.
                      type: string
                    timestamp:
                      description: timestamp is when the job was started.
                      format: date-time
                      type: string
                    type:
                      description: type is provision or deprovision.
                      enum:
                      - provision
                      - deprovision
                      type: string
                  required:
                  - jobID
                  - state
                  - timestamp
                  - type
                  type: object
                type: array
              jobs:
                description: jobs stands for provisioningJobs on the oldest hubs.
                items:
                  description: Job is one run of a template.
                  properties:
                    blockDeletionOnFailure:
                      description: blockDeletionOnFailure keeps the instance from
                        being deleted if this job fails.
                      type: boolean
                    configVersion:
                      description: configVersion is the desiredConfigVersion that
                        the job ran for.
                      type: string
                    jobID:
                      description: jobID is the job's ID in the automation platform.
                      type: string
                    message:
                      description: message explains the state.
                      type: string
                    state:
                      description: |-
                        state is Pending, Waiting or Running while the job lasts; then Succeeded, Failed or
                        Canceled; or Unknown.
                      enum:
                      - Pending
                      - Waiting
                      - Running
                      - Succeeded
                      - Failed
                      - Canceled
                      - Unknown
                      type: string
                    target:
                      description: target is the manager that got the job, where there
                        are several.
                      type: string
                    timestamp:
                      description: timestamp is when the job was started.
                      format: date-time
                      type: string
                    type:
                      description: type is provision or deprovision.
                      enum:
                      - provision
                      - deprovision
                      type: string
                  required:
                  - jobID
                  - state
                  - timestamp
                  - type
                  type: object
                type: array
              networkAttachmentStatuses:
                description: networkAttachmentStatuses report the address of each
                  attachment.
                items:
                  description: NetworkAttachmentStatus reports on one attachment.
                  properties:
                    interface:
                      description: interface is the host's interface.
                      type: string
                    ipAddress:
                      description: ipAddress is the address that DHCP leased.
                      type: string
                    primary:
                      description: primary says that this attachment has the default
                        route.
                      type: boolean
                    subnetRef:
                      description: subnetRef is the subnet's ID.
                      type: string
                  type: object
                type: array
              networkingJobs:
                description: networkingJobs are the latest jobs that attach the host
                  to its network, on a hub with selectors alone.
                items:
                  description: Job is one run of a template.
                  properties:
                    blockDeletionOnFailure:
                      description: blockDeletionOnFailure keeps the instance from
                        being deleted if this job fails.
                      type: boolean
                    configVersion:
                      description: configVersion is the desiredConfigVersion that
                        the job ran for.
                      type: string
                    jobID:
                      description: jobID is the job's ID in the automation platform.
                      type: string
                    message:
                      description: message explains the state.
                      type: string
                    state:
                      description: |-
                        state is Pending, Waiting or Running while the job lasts; then Succeeded, Failed or
                        Canceled; or Unknown.
                      enum:
                      - Pending
                      - Waiting
                      - Running
                      - Succeeded
                      - Failed
                      - Canceled
                      - Unknown
                      type: string
                    target:
                      description: target is the manager that got the job, where there
                        are several.
                      type: string
                    timestamp:
                      description: timestamp is when the job was started.
                      format: date-time
                      type: string
                    type:
                      description: type is provision or deprovision.
                      enum:
                      - provision
                      - deprovision
                      type: string
                  required:
                  - jobID
                  - state
                  - timestamp
                  - type
                  type: object
                type: array
              phase:
                description: |-
                  phase is Allocating (looking for a host), Progressing (provisioning it), Ready,
                  Failed (the operator will retry) or Deleting.
                enum:
                - Allocating
                - Progressing
                - Ready
                - Failed
                - Deleting
                type: string
              provisioningJobs:
                description: provisioningJobs are the latest jobs, oldest first.
                items:
                  description: Job is one run of a template.
                  properties:
                    blockDeletionOnFailure:
                      description: blockDeletionOnFailure keeps the instance from
                        being deleted if this job fails.
                      type: boolean
                    configVersion:
                      description: configVersion is the desiredConfigVersion that
                        the job ran for.
                      type: string
                    jobID:
                      description: jobID is the job's ID in the automation platform.
                      type: string
                    message:
                      description: message explains the state.
                      type: string
                    state:
                      description: |-
                        state is Pending, Waiting or Running while the job lasts; then Succeeded, Failed or
                        Canceled; or Unknown.
                      enum:
                      - Pending
                      - Waiting
                      - Running
                      - Succeeded
                      - Failed
                      - Canceled
                      - Unknown
                      type: string
                    target:
                      description: target is the manager that got the job, where there
                        are several.
                      type: string
                    timestamp:
                      description: timestamp is when the job was started.
                      format: date-time
                      type: string
                    type:
                      description: type is provision or deprovision.
                      enum:
                      - provision
                      - deprovision
                      type: string
                  required:
                  - jobID
                  - state
                  - timestamp
                  - type
                  type: object
                type: array
              restartTrigger:
                description: restartTrigger is the spec.restartTrigger that the operator
                  last acted on.
                format: int64
                type: integer
              runStrategy:
                description: 'runStrategy is the power state last seen: Always (on)
                  or Halted (off).'
                enum:
                - Always
                - Halted
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
