---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: ec2nodeclasses.karpenter.k8s.aws
spec:
  group: karpenter.k8s.aws
  names:
    kind: EC2NodeClass
    listKind: EC2NodeClassList
    plural: ec2nodeclasses
    singular: ec2nodeclass
  scope: Cluster
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        description: EC2NodeClass holds the settings that a machine is launched with.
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
            description: spec keeps the settings that are not simulated too.
            properties:
              amiFamily:
                type: string
              amiSelectorTerms:
                items:
                  description: AMISelectorTerm selects an image. Only a term with
                    an ID finds one here.
                  properties:
                    id:
                      type: string
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              blockDeviceMappings:
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              instanceProfile:
                type: string
              kubelet:
                type: object
                x-kubernetes-preserve-unknown-fields: true
              metadataOptions:
                default: {}
                description: MetadataOptions has the provider's defaults, so that
                  spelling one out drifts no node.
                properties:
                  httpEndpoint:
                    default: enabled
                    type: string
                  httpProtocolIPv6:
                    default: disabled
                    type: string
                  httpPutResponseHopLimit:
                    default: 1
                    format: int64
                    type: integer
                  httpTokens:
                    default: required
                    type: string
                type: object
              role:
                type: string
              securityGroupSelectorTerms:
                items:
                  description: SelectorTerm selects subnets or security groups.
                  properties:
                    id:
                      type: string
                    name:
                      description: name is for security groups alone.
                      type: string
                    tags:
                      additionalProperties:
                        type: string
                      type: object
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              subnetSelectorTerms:
                items:
                  description: SelectorTerm selects subnets or security groups.
                  properties:
                    id:
                      type: string
                    name:
                      description: name is for security groups alone.
                      type: string
                    tags:
                      additionalProperties:
                        type: string
                      type: object
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              tags:
                additionalProperties:
                  type: string
                type: object
              userData:
                type: string
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            description: Status is what the provider has found for the selectors.
            properties:
              amis:
                items:
                  description: AMI is an image, and the machines that it fits.
                  properties:
                    id:
                      type: string
                    requirements:
                      items:
                        description: |-
                          A node selector requirement is a selector that contains values, a key, and an operator
                          that relates the key and values.
                        properties:
                          key:
                            description: The label key that the selector applies to.
                            type: string
                          operator:
                            description: |-
                              Represents a key's relationship to a set of values.
                              Valid operators are In, NotIn, Exists, DoesNotExist. Gt, and Lt.
                            type: string
                          values:
                            description: |-
                              An array of string values. If the operator is In or NotIn,
                              the values array must be non-empty. If the operator is Exists or DoesNotExist,
                              the values array must be empty. If the operator is Gt or Lt, the values
                              array must have a single element, which will be interpreted as an integer.
                              This array is replaced during a strategic merge patch.
                            items:
                              type: string
                            type: array
                            x-kubernetes-list-type: atomic
                        required:
                        - key
                        - operator
                        type: object
                      type: array
                  required:
                  - id
                  - requirements
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              conditions:
                items:
                  description: Condition aliases the upstream type and adds additional
                    helper methods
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
              securityGroups:
                items:
                  description: Resource is a subnet or a security group.
                  properties:
                    id:
                      type: string
                    name:
                      type: string
                    zone:
                      description: zone is a subnet's, and name a security group's.
                      type: string
                  required:
                  - id
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              subnets:
                items:
                  description: Resource is a subnet or a security group.
                  properties:
                    id:
                      type: string
                    name:
                      type: string
                    zone:
                      description: zone is a subnet's, and name a security group's.
                      type: string
                  required:
                  - id
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
            type: object
            x-kubernetes-preserve-unknown-fields: true
        type: object
    served: true
    storage: true
    subresources:
      status: {}
