---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: openshiftnodepools.karpenter.hypershift.openshift.io
spec:
  group: karpenter.hypershift.openshift.io
  names:
    kind: OpenshiftNodePool
    listKind: OpenshiftNodePoolList
    plural: openshiftnodepools
    shortNames:
    - onp
    - onps
    singular: openshiftnodepool
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.template.spec.nodeClassRef.name
      name: NodeClass
      type: string
    - jsonPath: .status.nodes
      name: Nodes
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.outdatedNodes
      name: Outdated
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.weight
      name: Weight
      priority: 1
      type: integer
    - jsonPath: .status.resources.cpu
      name: CPU
      priority: 1
      type: string
    - jsonPath: .status.resources.memory
      name: Memory
      priority: 1
      type: string
    - jsonPath: .status.osImageStream.name
      name: Stream
      priority: 1
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: OpenshiftNodePool is a pool of nodes. A controller renders it
          into the Karpenter NodePool of the same name.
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
            description: spec is the pool that the user wants.
            properties:
              config:
                description: |-
                  config names ConfigMaps in the controller's namespace, whose key "config" holds machine
                  configuration. Changing their content replaces the pool's nodes; their order does not matter.
                  Nothing delivers it to the nodes of an EC2NodeClass or an OpenshiftEC2NodeClass.
                items:
                  description: ConfigMapReference names a ConfigMap in the controller's
                    namespace.
                  properties:
                    name:
                      description: name is the ConfigMap's name.
                      maxLength: 253
                      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                      type: string
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-type: atomic
              disruption:
                default:
                  consolidateAfter: 0s
                description: disruption says when, and how many at once, Karpenter
                  may remove or replace nodes.
                properties:
                  budgets:
                    default:
                    - nodes: 10%
                    description: |-
                      budgets limit how many nodes are disrupted at once; the strictest active one counts.
                      At most 50. Unset means one budget of 10%. An empty list means no limit, which the
                      apply builders cannot say: give them one budget of 100% instead.
                    items:
                      description: Budget limits how many of a pool's nodes are disrupted
                        at once.
                      properties:
                        duration:
                          description: duration is how long the budget stays active
                            each time, in hours and minutes. It needs schedule.
                          pattern: ^((([0-9]+(h|m))|([0-9]+h[0-9]+m))(0s)?)$
                          type: string
                          x-kubernetes-validations:
                          - message: must be in hours, minutes and seconds, such as
                              1h30m, and under 292 years
                            rule: self == 'Never' || duration(self) >= duration('0s')
                        nodes:
                          default: 10%
                          description: nodes is a number of nodes, or a percentage
                            of the pool rounded up. Defaults to 10%.
                          pattern: ^((100|[0-9]{1,2})%|[0-9]+)$
                          type: string
                        reasons:
                          description: |-
                            reasons are the disruptions that the budget limits: Underutilized, Empty, Drifted or Unhealthy.
                            Unhealthy is for node repair, and needs Karpenter 1.15 or later.
                            Unset means all of them; an empty list means none.
                          items:
                            description: DisruptionReason is why Karpenter disrupts
                              a node.
                            enum:
                            - Underutilized
                            - Empty
                            - Drifted
                            - Unhealthy
                            type: string
                          maxItems: 50
                          type: array
                          x-kubernetes-list-type: set
                        schedule:
                          description: |-
                            schedule is a cron expression, in UTC, for when the budget becomes active.
                            It needs duration. A budget with neither is always active.
                          pattern: ^(@(annually|yearly|monthly|weekly|daily|midnight|hourly))|((.+)\s(.+)\s(.+)\s(.+)\s(.+))$
                          type: string
                      required:
                      - nodes
                      type: object
                    maxItems: 50
                    type: array
                    x-kubernetes-list-type: atomic
                    x-kubernetes-validations:
                    - message: schedule and duration must be set together
                      rule: self.all(x, has(x.schedule) == has(x.duration))
                  consolidateAfter:
                    default: 0s
                    description: |-
                      consolidateAfter is how long a node's pods must stay the same before it may be
                      consolidated, or "Never". Defaults to 0s. A static pool ignores it.
                    pattern: ^(([0-9]+(s|m|h))+|Never)$
                    type: string
                    x-kubernetes-validations:
                    - message: must be in hours, minutes and seconds, such as 1h30m,
                        and under 292 years
                      rule: self == 'Never' || duration(self) >= duration('0s')
                  consolidationPolicy:
                    default: WhenEmptyOrUnderutilized
                    description: |-
                      consolidationPolicy says which nodes may be consolidated: WhenEmpty (those with no
                      workload), WhenEmptyOrUnderutilized (any that cost more than needed; the default) or
                      Balanced (those whose saving outweighs the disruption).
                    enum:
                    - WhenEmpty
                    - WhenEmptyOrUnderutilized
                    - Balanced
                    type: string
                type: object
              limits:
                additionalProperties:
                  allOf:
                  - pattern: ^[+-]?[0-9.]+([KMGTPE]i|[numkMGTPE]|[eE][+-]?0*[0-9]{1,3})?$
                  - pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  anyOf:
                  - type: integer
                  - type: string
                  x-kubernetes-int-or-string: true
                description: |-
                  limits caps the pool's total resources, such as cpu, memory and nodes.
                  A static pool may only cap nodes. An exponent must be whole and below 1000,
                  since any other fails or stalls the clients that decode it.
                type: object
              osImageStream:
                description: |-
                  osImageStream asks for an operating system. When unset, a pool stays on the stream
                  that it runs, and a new one gets the cluster's default.
                  Once the status says rhel-10, it cannot be changed to rhel-9.
                  It has no effect where the node class decides what boots, as on a hosted cluster.
                properties:
                  name:
                    description: |-
                      name is "rhel-9" or "rhel-10": RHCOS built on that major version of RHEL.
                      A status may also have "centos-10", the stream of OKD.
                    enum:
                    - rhel-9
                    - rhel-10
                    type: string
                required:
                - name
                type: object
              replicas:
                description: |-
                  replicas makes the pool static: it keeps this many nodes whatever pods there are.
                  It can be changed, but not added to or removed from an existing pool.
                format: int64
                minimum: 0
                type: integer
              template:
                description: template describes the pool's nodes.
                properties:
                  metadata:
                    description: metadata is put on every node. Changing it replaces
                      the pool's nodes.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: annotations are put on every node.
                        type: object
                        x-kubernetes-map-type: granular
                      labels:
                        additionalProperties:
                          maxLength: 63
                          pattern: ^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$
                          type: string
                        description: |-
                          labels are put on every node. At most 98, which leaves room for the two that rendering adds.
                          kubernetes.io/hostname is reserved, and so is the karpenter.sh domain but for capacity-type.
                        maxProperties: 98
                        type: object
                        x-kubernetes-map-type: granular
                        x-kubernetes-validations:
                        - message: labels in the karpenter.sh domain are reserved
                          rule: self.all(x, x in ["karpenter.sh/capacity-type", "karpenter.sh/nodepool"]
                            || !x.find("^([^/]+)").endsWith("karpenter.sh"))
                        - message: the label karpenter.sh/nodepool is reserved
                          rule: self.all(x, x != "karpenter.sh/nodepool")
                        - message: the label kubernetes.io/hostname is reserved
                          rule: self.all(x, x != "kubernetes.io/hostname")
                    type: object
                  spec:
                    description: spec says which machines may be launched and how
                      long they live.
                    properties:
                      expireAfter:
                        default: 720h
                        description: |-
                          expireAfter is how long a node may live before it is replaced, or "Never".
                          Changing it replaces the pool's nodes. Defaults to 720h.
                        pattern: ^(([0-9]+(s|m|h))+|Never)$
                        type: string
                        x-kubernetes-validations:
                        - message: must be in hours, minutes and seconds, such as
                            1h30m, and under 292 years
                          rule: self == 'Never' || duration(self) >= duration('0s')
                      nodeClassRef:
                        description: nodeClassRef names the object that holds the
                          provider's settings for these nodes.
                        properties:
                          group:
                            description: group is the class's API group, without a
                              version. It cannot be changed.
                            pattern: ^[^/]*$
                            type: string
                            x-kubernetes-validations:
                            - message: must not be empty
                              rule: self != ''
                          kind:
                            description: kind is the class's kind. It cannot be changed.
                            type: string
                            x-kubernetes-validations:
                            - message: must not be empty
                              rule: self != ''
                          name:
                            description: name is the class's name. Changing it replaces
                              the pool's nodes.
                            type: string
                            x-kubernetes-validations:
                            - message: must not be empty
                              rule: self != ''
                        required:
                        - group
                        - kind
                        - name
                        type: object
                        x-kubernetes-validations:
                        - message: the group cannot be changed
                          rule: self.group == oldSelf.group
                        - message: the kind cannot be changed
                          rule: self.kind == oldSelf.kind
                      requirements:
                        default: []
                        description: requirements narrow down the machines that may
                          be launched. At most 100. Defaults to none.
                        items:
                          description: Requirement is a condition on one label of
                            a node.
                          properties:
                            key:
                              description: |-
                                key is the label. kubernetes.io/hostname is reserved, and so is the karpenter.sh domain
                                but for capacity-type.
                              maxLength: 316
                              pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*(\/))?([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]$
                              type: string
                              x-kubernetes-validations:
                              - message: labels in the karpenter.sh domain are reserved
                                rule: self in ["karpenter.sh/capacity-type", "karpenter.sh/nodepool"]
                                  || !self.find("^([^/]+)").endsWith("karpenter.sh")
                              - message: the label karpenter.sh/nodepool is reserved
                                rule: self != "karpenter.sh/nodepool"
                              - message: the label kubernetes.io/hostname is reserved
                                rule: self != "kubernetes.io/hostname"
                            minValues:
                              description: |-
                                minValues is how many different values of the label a launch must be able to choose from.
                                From 1 to 50.
                              format: int32
                              maximum: 50
                              minimum: 1
                              type: integer
                            operator:
                              description: |-
                                operator relates the label to values: In or NotIn a set; Exists or DoesNotExist;
                                or Gt, Lt, Gte or Lte one whole number.
                              enum:
                              - Gte
                              - Lte
                              - In
                              - NotIn
                              - Exists
                              - DoesNotExist
                              - Gt
                              - Lt
                              type: string
                            values:
                              description: values are the operator's operands.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        maxItems: 100
                        type: array
                        x-kubernetes-list-type: atomic
                        x-kubernetes-validations:
                        - message: operator In needs at least one value
                          rule: 'self.all(x, x.operator == ''In'' ? x.values.size()
                            != 0 : true)'
                        - message: operators Gt, Lt, Gte and Lte need exactly one
                            value, a whole number from 0 up
                          rule: 'self.all(x, (x.operator == ''Gt'' || x.operator ==
                            ''Lt'' || x.operator == ''Gte'' || x.operator == ''Lte'')
                            ? (x.values.size() == 1 && int(x.values[0]) >= 0) : true)'
                        - message: minValues is more than the number of values
                          rule: 'self.all(x, (x.operator == ''In'' && has(x.minValues))
                            ? x.values.size() >= x.minValues : true)'
                      startupTaints:
                        description: |-
                          startupTaints are put on a new node for something else, such as a DaemonSet, to remove.
                          Karpenter provisions for pods that do not tolerate them.
                        items:
                          description: Taint keeps pods that do not tolerate it off
                            a node.
                          properties:
                            effect:
                              description: |-
                                effect is NoSchedule (no new pods), PreferNoSchedule (new pods only as a last resort)
                                or NoExecute (running pods are evicted too).
                              enum:
                              - NoSchedule
                              - PreferNoSchedule
                              - NoExecute
                              type: string
                            key:
                              description: key is the taint's name, in the form of
                                a label key.
                              minLength: 1
                              pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*(\/))?([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]$
                              type: string
                            timeAdded:
                              description: timeAdded is when the taint was added,
                                in RFC 3339 form with capital T and Z.
                              format: date-time
                              pattern: ^[1-8][0-9]{3}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$
                              type: string
                            value:
                              description: value is what a toleration with operator
                                Equal must match.
                              pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*(\/))?([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]$
                              type: string
                          required:
                          - effect
                          - key
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      taints:
                        description: taints are put on every node. Changing them replaces
                          the pool's nodes.
                        items:
                          description: Taint keeps pods that do not tolerate it off
                            a node.
                          properties:
                            effect:
                              description: |-
                                effect is NoSchedule (no new pods), PreferNoSchedule (new pods only as a last resort)
                                or NoExecute (running pods are evicted too).
                              enum:
                              - NoSchedule
                              - PreferNoSchedule
                              - NoExecute
                              type: string
                            key:
                              description: key is the taint's name, in the form of
                                a label key.
                              minLength: 1
                              pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*(\/))?([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]$
                              type: string
                            timeAdded:
                              description: timeAdded is when the taint was added,
                                in RFC 3339 form with capital T and Z.
                              format: date-time
                              pattern: ^[1-8][0-9]{3}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$
                              type: string
                            value:
                              description: value is what a toleration with operator
                                Equal must match.
                              pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*(\/))?([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]$
                              type: string
                          required:
                          - effect
                          - key
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      terminationGracePeriod:
                        description: |-
                          terminationGracePeriod is how long a node may drain before its pods are deleted by force.
                          When unset, draining may take for ever.
                        pattern: ^([0-9]+(s|m|h))+$
                        type: string
                        x-kubernetes-validations:
                        - message: must be in hours, minutes and seconds, such as
                            1h30m, and under 292 years
                          rule: self == 'Never' || duration(self) >= duration('0s')
                    required:
                    - nodeClassRef
                    type: object
                required:
                - spec
                type: object
              weight:
                description: |-
                  weight ranks this pool when several could run a pod: the highest is tried first.
                  From 1 to 100; a pool with none comes last. Not allowed on a static pool.
                format: int32
                maximum: 100
                minimum: 1
                type: integer
            required:
            - template
            type: object
            x-kubernetes-validations:
            - message: 'replicas cannot be added or removed: a pool stays static or
                dynamic'
              rule: has(self.replicas) == has(oldSelf.replicas)
            - message: a pool with replicas may have no limit but limits.nodes
              rule: '!has(self.replicas) || (!has(self.limits) || size(self.limits)
                == 0 || (size(self.limits) == 1 && ''nodes'' in self.limits))'
            - message: a pool with replicas may not have a weight
              rule: '!has(self.replicas) || !has(self.weight)'
          status:
            default:
              observedGeneration: 0
            description: |-
              status is what the controller last saw. Until then it has an observedGeneration of 0,
              by which Helm, Flux and other tools tell that the pool is in progress.
            properties:
              conditions:
                description: conditions are Ready, ValidMachineConfig, MachineConfigInEffect,
                  and those of the Karpenter NodePool.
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
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              configHash:
                description: |-
                  configHash identifies the release, stream and configuration that the pool asks for, and names
                  its token Secret. The condition MachineConfigInEffect says whether the nodes have them.
                type: string
              nodes:
                description: nodes is how many nodes the pool has. It is unset until
                  Karpenter has counted them.
                format: int64
                type: integer
              observedGeneration:
                description: observedGeneration is the metadata.generation that this
                  status describes.
                format: int64
                minimum: 0
                type: integer
              osImageStream:
                description: |-
                  osImageStream is the stream that more than half of the pool's recognised nodes run.
                  It keeps its last value while there is no such majority.
                properties:
                  name:
                    description: |-
                      name is "rhel-9" or "rhel-10": RHCOS built on that major version of RHEL.
                      A status may also have "centos-10", the stream of OKD.
                    enum:
                    - rhel-9
                    - rhel-10
                    - centos-10
                    type: string
                required:
                - name
                type: object
              outdatedNodes:
                description: |-
                  outdatedNodes is how many of the pool's nodes Karpenter is to replace because they have drifted.
                  It is unset while the pool has no NodePool.
                format: int64
                minimum: 0
                type: integer
              release:
                description: release is the cluster's version when the pool was last
                  rendered. It is unset while none is known.
                type: string
              resources:
                additionalProperties:
                  allOf:
                  - pattern: ^[+-]?[0-9.]+([KMGTPE]i|[numkMGTPE]|[eE][+-]?0*[0-9]{1,3})?$
                  - pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                  anyOf:
                  - type: integer
                  - type: string
                  x-kubernetes-int-or-string: true
                description: resources is the total capacity of the pool's nodes.
                type: object
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - fieldPath: .spec.osImageStream.name
          message: the pool's nodes run rhel-10 and cannot go back to rhel-9
          rule: '!(has(self.spec.osImageStream) && self.spec.osImageStream.name ==
            ''rhel-9'' && has(oldSelf.status) && has(oldSelf.status.osImageStream)
            && oldSelf.status.osImageStream.name == ''rhel-10'') || (has(oldSelf.spec.osImageStream)
            && oldSelf.spec.osImageStream.name == ''rhel-9'')'
        - message: metadata.name may have at most 63 characters, since it becomes
            a label of the pool's nodes
          optionalOldSelf: true
          rule: oldSelf.hasValue() || !has(self.metadata.name) || size(self.metadata.name)
            <= 63
    served: true
    storage: true
    subresources:
      scale:
        specReplicasPath: .spec.replicas
        statusReplicasPath: .status.nodes
      status: {}
