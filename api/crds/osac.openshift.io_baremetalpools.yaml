---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: baremetalpools.osac.openshift.io
spec:
  group: osac.openshift.io
  names:
    kind: BareMetalPool
    listKind: BareMetalPoolList
    plural: baremetalpools
    shortNames:
    - bmp
    - bmpool
    singular: baremetalpool
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.phase
      name: Phase
      type: string
    - jsonPath: .status.conditions[?(@.type == 'Ready')].reason
      name: Reason
      type: string
    - jsonPath: .spec.profile.name
      name: Profile
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: BareMetalPool asks for a number of hosts of each type. The hub's
          operator makes a BareMetalInstance for each.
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
            description: spec is the hosts that are asked for.
            properties:
              hostSets:
                description: hostSets has one entry for each host type. Scaling down
                  deletes hosts whatever their health.
                items:
                  description: HostSet is a number of hosts of one type.
                  properties:
                    hostType:
                      description: hostType is the kind of host.
                      minLength: 1
                      type: string
                    replicas:
                      description: replicas is how many.
                      format: int32
                      minimum: 0
                      type: integer
                  required:
                  - hostType
                  - replicas
                  type: object
                  x-kubernetes-validations:
                  - message: 'replicas must be over 0: remove the entry instead'
                    rule: self.replicas > 0
                type: array
                x-kubernetes-list-map-keys:
                - hostType
                x-kubernetes-list-type: map
              profile:
                description: profile says how the hosts are set up. It cannot be changed.
                properties:
                  name:
                    description: name is the profile's.
                    minLength: 1
                    type: string
                  templateParameters:
                    description: templateParameters is a JSON object for the profile's
                      templates.
                    type: string
                required:
                - name
                type: object
                x-kubernetes-validations:
                - message: cannot be changed
                  rule: self == oldSelf
            required:
            - hostSets
            type: object
          status:
            description: status is what the operator last saw. It does not follow
              the hosts' health.
            properties:
              conditions:
                description: conditions are the operator's.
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
                description: desiredConfigVersion is a hash of the spec.
                type: string
              hostSets:
                description: hostSets counts the instances that exist, ready or not.
                items:
                  description: HostSet is a number of hosts of one type.
                  properties:
                    hostType:
                      description: hostType is the kind of host.
                      minLength: 1
                      type: string
                    replicas:
                      description: replicas is how many.
                      format: int32
                      minimum: 0
                      type: integer
                  required:
                  - hostType
                  - replicas
                  type: object
                type: array
              lastUpdated:
                description: lastUpdated is when the status was written.
                format: date-time
                type: string
              phase:
                description: phase is Progressing, Failed, Ready or Deleting.
                enum:
                - Progressing
                - Failed
                - Ready
                - Deleting
                type: string
              provisioningJobs:
                description: provisioningJobs are the latest runs of the profile's
                  template.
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
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
