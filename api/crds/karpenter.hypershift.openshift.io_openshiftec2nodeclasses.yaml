---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: openshiftec2nodeclasses.karpenter.hypershift.openshift.io
spec:
  group: karpenter.hypershift.openshift.io
  names:
    kind: OpenshiftEC2NodeClass
    listKind: OpenshiftEC2NodeClassList
    plural: openshiftec2nodeclasses
    shortNames:
    - oec2nc
    - oec2ncs
    singular: openshiftec2nodeclass
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          OpenshiftEC2NodeClass describes the machines of a hosted cluster's pools. HyperShift turns it into
          the EC2NodeClass of the same name, and chooses the image.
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
            description: spec is what the machines get. It must set at least one field.
            minProperties: 1
            properties:
              blockDeviceMappings:
                description: blockDeviceMappings are the machines' volumes.
                items:
                  description: BlockDeviceMapping is one volume.
                  minProperties: 1
                  properties:
                    deviceName:
                      description: deviceName is its device, such as /dev/xvda.
                      maxLength: 256
                      minLength: 1
                      type: string
                    ebs:
                      description: ebs describes the volume.
                      minProperties: 1
                      properties:
                        deleteOnTermination:
                          description: deleteOnTermination is Delete if it goes with
                            its machine, or Retain.
                          enum:
                          - Delete
                          - Retain
                          type: string
                        encrypted:
                          description: encrypted is Encrypted or Unencrypted.
                          enum:
                          - Encrypted
                          - Unencrypted
                          type: string
                        iops:
                          description: iops is the operations per second, for the
                            types IO1, IO2 and GP3.
                          format: int64
                          type: integer
                        kmsKeyID:
                          description: kmsKeyID is the key that encrypts it.
                          maxLength: 2048
                          minLength: 1
                          type: string
                        snapshotID:
                          description: snapshotID is the snapshot that it starts from.
                          maxLength: 256
                          minLength: 1
                          type: string
                        throughput:
                          description: throughput is in MiB per second, for the type
                            GP3.
                          format: int64
                          type: integer
                        volumeSizeGiB:
                          description: volumeSizeGiB is its size, from 1 to 65,536.
                            By default it is the snapshot's.
                          format: int64
                          maximum: 65536
                          minimum: 1
                          type: integer
                        volumeType:
                          description: volumeType is the kind of disk.
                          enum:
                          - Standard
                          - IO1
                          - IO2
                          - GP2
                          - SC1
                          - ST1
                          - GP3
                          type: string
                      type: object
                      x-kubernetes-validations:
                      - message: give a volumeSizeGiB or a snapshotID
                        rule: has(self.snapshotID) || has(self.volumeSizeGiB)
                    rootVolume:
                      description: rootVolume is RootVolume for the one that the kubelet
                        uses, or NotRootVolume.
                      enum:
                      - RootVolume
                      - NotRootVolume
                      type: string
                  type: object
                maxItems: 50
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: only one volume may be the RootVolume
                  rule: self.filter(x, has(x.rootVolume)?x.rootVolume=='RootVolume':false).size()
                    <= 1
              capacityReservationSelectorTerms:
                description: capacityReservationSelectorTerms choose the reservations
                  that machines may be launched into.
                items:
                  description: CapacityReservationSelectorTerm chooses capacity reservations,
                    by ID or by the other fields.
                  minProperties: 1
                  properties:
                    id:
                      description: id is one ID, which starts with cr-.
                      maxLength: 256
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: write cr- and then lower-case letters and digits
                        rule: self.matches('^cr-[0-9a-z]+$')
                    instanceMatchCriteria:
                      description: instanceMatchCriteria is Open or Targeted.
                      enum:
                      - Open
                      - Targeted
                      type: string
                    ownerID:
                      description: ownerID is the AWS account that has the reservation.
                      maxLength: 12
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: write the 12 digits of an AWS account
                        rule: self.matches('^[0-9]{12}$')
                    tags:
                      additionalProperties:
                        type: string
                      description: tags must all be on the resource. The value "*"
                        matches any.
                      maxProperties: 20
                      minProperties: 1
                      type: object
                      x-kubernetes-validations:
                      - message: a tag needs a key and a value
                        rule: self.all(k, k != '' && self[k] != '')
                  type: object
                maxItems: 30
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: each term needs tags, an id, an ownerID or instanceMatchCriteria
                  rule: self.all(x, has(x.tags) || has(x.id) || has(x.ownerID) ||
                    has(x.instanceMatchCriteria))
                - message: a term with an id may have nothing else
                  rule: '!self.all(x, has(x.id) && (has(x.tags) || has(x.ownerID)
                    || has(x.instanceMatchCriteria)))'
              cpuOptions:
                description: cpuOptions configure the machines' processors. A change
                  replaces the machines.
                minProperties: 1
                properties:
                  nestedVirtualization:
                    description: nestedVirtualization is Enabled to let the machines
                      run virtual machines of their own, or Disabled.
                    enum:
                    - Enabled
                    - Disabled
                    type: string
                type: object
              instanceStorePolicy:
                description: instanceStorePolicy set to RAID0 joins the local disks
                  into one for the pods. By default they are not used.
                enum:
                - RAID0
                type: string
              ipAddressAssociation:
                description: ipAddressAssociation is Public for a public address,
                  or SubnetDefault to leave that to the subnet.
                enum:
                - Public
                - SubnetDefault
                type: string
              kubelet:
                description: kubelet configures the machines' kubelet. Keys that are
                  not listed are passed on to it.
                properties:
                  cpuCFSQuota:
                    description: cpuCFSQuota says whether CPU limits are enforced.
                    type: boolean
                  evictionHard:
                    additionalProperties:
                      maxLength: 64
                      type: string
                    description: evictionHard is the amount or percentage of each
                      signal below which pods are evicted at once.
                    maxProperties: 20
                    minProperties: 1
                    type: object
                    x-kubernetes-validations:
                    - message: the signals are memory.available, pid.available, and
                        available and inodesFree of nodefs and imagefs
                      rule: self.all(x, x in ['memory.available','nodefs.available','nodefs.inodesFree','imagefs.available','imagefs.inodesFree','pid.available'])
                    - message: each entry needs a value
                      rule: self.all(x, self[x].size() > 0)
                  evictionMaxPodGracePeriod:
                    description: evictionMaxPodGracePeriod is the most seconds that
                      a pod gets to stop in a soft eviction.
                    format: int32
                    type: integer
                  evictionSoft:
                    additionalProperties:
                      maxLength: 64
                      type: string
                    description: evictionSoft is the same, after a grace period. It
                      may not be below evictionHard.
                    maxProperties: 20
                    minProperties: 1
                    type: object
                    x-kubernetes-validations:
                    - message: the signals are memory.available, pid.available, and
                        available and inodesFree of nodefs and imagefs
                      rule: self.all(x, x in ['memory.available','nodefs.available','nodefs.inodesFree','imagefs.available','imagefs.inodesFree','pid.available'])
                    - message: each entry needs a value
                      rule: self.all(x, self[x].size() > 0)
                  evictionSoftGracePeriod:
                    additionalProperties:
                      type: string
                    description: evictionSoftGracePeriod has a duration for each signal
                      of evictionSoft.
                    maxProperties: 20
                    minProperties: 1
                    type: object
                    x-kubernetes-validations:
                    - message: the signals are memory.available, pid.available, and
                        available and inodesFree of nodefs and imagefs
                      rule: self.all(x, x in ['memory.available','nodefs.available','nodefs.inodesFree','imagefs.available','imagefs.inodesFree','pid.available'])
                  imageGCHighThresholdPercent:
                    description: imageGCHighThresholdPercent is the disk use at which
                      unused images are removed.
                    format: int32
                    maximum: 100
                    minimum: 0
                    type: integer
                  imageGCLowThresholdPercent:
                    description: imageGCLowThresholdPercent is the disk use down to
                      which they are removed.
                    format: int32
                    maximum: 100
                    minimum: 0
                    type: integer
                  kubeReserved:
                    additionalProperties:
                      type: string
                    description: kubeReserved is what Kubernetes keeps of each resource.
                    maxProperties: 20
                    minProperties: 1
                    type: object
                    x-kubernetes-validations:
                    - message: the resources are cpu, memory, ephemeral-storage and
                        pid
                      rule: self.all(x, x=='cpu' || x=='memory' || x=='ephemeral-storage'
                        || x=='pid')
                    - message: an amount may not be negative
                      rule: self.all(x, !self[x].startsWith('-'))
                    - message: each entry needs a value
                      rule: self.all(x, self[x].size() > 0)
                  maxPods:
                    description: maxPods is how many pods a node runs, from 1 to 2,500.
                    format: int32
                    maximum: 2500
                    minimum: 1
                    type: integer
                  podsPerCore:
                    description: podsPerCore lowers that on small machines. It may
                      not be over maxPods.
                    format: int32
                    maximum: 2500
                    minimum: 1
                    type: integer
                  systemReserved:
                    additionalProperties:
                      type: string
                    description: systemReserved is what the operating system keeps
                      of each resource.
                    maxProperties: 20
                    minProperties: 1
                    type: object
                    x-kubernetes-validations:
                    - message: the resources are cpu, memory, ephemeral-storage and
                        pid
                      rule: self.all(x, x=='cpu' || x=='memory' || x=='ephemeral-storage'
                        || x=='pid')
                    - message: an amount may not be negative
                      rule: self.all(x, !self[x].startsWith('-'))
                    - message: each entry needs a value
                      rule: self.all(x, self[x].size() > 0)
                type: object
                x-kubernetes-preserve-unknown-fields: true
                x-kubernetes-validations:
                - message: imageGCHighThresholdPercent must be over imageGCLowThresholdPercent
                  rule: '!has(self.imageGCHighThresholdPercent) || !has(self.imageGCLowThresholdPercent)
                    || self.imageGCHighThresholdPercent > self.imageGCLowThresholdPercent'
                - message: podsPerCore may not be over maxPods
                  rule: '!has(self.podsPerCore) || !has(self.maxPods) || self.podsPerCore
                    <= self.maxPods'
                - message: each signal of evictionSoft needs an evictionSoftGracePeriod
                  rule: '!has(self.evictionSoft) || (has(self.evictionSoftGracePeriod)
                    && self.evictionSoft.all(e, e in self.evictionSoftGracePeriod))'
                - message: each signal of evictionSoftGracePeriod needs an evictionSoft
                  rule: '!has(self.evictionSoftGracePeriod) || (has(self.evictionSoft)
                    && self.evictionSoftGracePeriod.all(e, e in self.evictionSoft))'
                - message: a signal in evictionSoft may not be below the same in evictionHard
                  rule: '!has(self.evictionHard) || !has(self.evictionSoft) || self.evictionHard.all(key,
                    !(key in self.evictionSoft) || ((self.evictionSoft[key].endsWith(''%'')
                    && self.evictionHard[key].endsWith(''%'')) ? (self.evictionSoft[key].size()
                    <= 1 || self.evictionHard[key].size() <= 1 || double(self.evictionSoft[key].substring(0,
                    self.evictionSoft[key].size() - 1)) >= double(self.evictionHard[key].substring(0,
                    self.evictionHard[key].size() - 1))) : (!(isQuantity(self.evictionSoft[key])
                    && isQuantity(self.evictionHard[key])) || quantity(self.evictionSoft[key]).compareTo(quantity(self.evictionHard[key]))
                    >= 0)))'
              metadataOptions:
                description: metadataOptions say how a machine reaches the instance
                  metadata service.
                minProperties: 1
                properties:
                  access:
                    description: access is HTTPEndpoint to serve it, or None.
                    enum:
                    - HTTPEndpoint
                    - None
                    type: string
                  httpIPProtocol:
                    description: httpIPProtocol is IPv4 or IPv6.
                    enum:
                    - IPv4
                    - IPv6
                    type: string
                  httpPutResponseHopLimit:
                    description: httpPutResponseHopLimit is how many hops a token
                      may travel, from 1 to 64.
                    format: int64
                    maximum: 64
                    minimum: 1
                    type: integer
                  httpTokens:
                    description: httpTokens is Required to refuse a request with no
                      token, or Optional.
                    enum:
                    - Required
                    - Optional
                    type: string
                type: object
              monitoring:
                description: monitoring is Detailed for metrics each minute, or Basic.
                enum:
                - Detailed
                - Basic
                type: string
              securityGroupSelectorTerms:
                description: securityGroupSelectorTerms choose the security groups.
                  One that matches any term is used. By default they are the cluster's.
                items:
                  description: SecurityGroupSelectorTerm chooses security groups,
                    by tags, ID or name.
                  minProperties: 1
                  properties:
                    id:
                      description: id is one ID, which starts with sg-.
                      maxLength: 256
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: write sg- and then lower-case letters and digits
                        rule: self.matches('^sg-[0-9a-z]+$')
                    name:
                      description: name is the group's name, not its Name tag.
                      maxLength: 256
                      minLength: 1
                      type: string
                    tags:
                      additionalProperties:
                        type: string
                      description: tags must all be on the resource. The value "*"
                        matches any.
                      maxProperties: 20
                      minProperties: 1
                      type: object
                      x-kubernetes-validations:
                      - message: a tag needs a key and a value
                        rule: self.all(k, k != '' && self[k] != '')
                  type: object
                maxItems: 30
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: give at least one term
                  rule: self.size() != 0
                - message: each term needs tags, an id or a name
                  rule: self.all(x, has(x.tags) || has(x.id) || has(x.name))
                - message: a term with an id may have nothing else
                  rule: '!self.all(x, has(x.id) && (has(x.tags) || has(x.name)))'
                - message: a term with a name may have nothing else
                  rule: '!self.all(x, has(x.name) && (has(x.tags) || has(x.id)))'
              subnetSelectorTerms:
                description: subnetSelectorTerms choose the subnets. One that matches
                  any term is used. By default they are the cluster's.
                items:
                  description: SubnetSelectorTerm chooses subnets, by tags or by ID.
                  minProperties: 1
                  properties:
                    id:
                      description: id is one ID, which starts with subnet-.
                      maxLength: 256
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: write subnet- and then lower-case letters and digits
                        rule: self.matches('^subnet-[0-9a-z]+$')
                    tags:
                      additionalProperties:
                        type: string
                      description: tags must all be on the resource. The value "*"
                        matches any.
                      maxProperties: 20
                      minProperties: 1
                      type: object
                      x-kubernetes-validations:
                      - message: a tag needs a key and a value
                        rule: self.all(k, k != '' && self[k] != '')
                  type: object
                maxItems: 30
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
                x-kubernetes-validations:
                - message: give at least one term
                  rule: self.size() != 0
                - message: each term needs tags or an id
                  rule: self.all(x, has(x.tags) || has(x.id))
                - message: a term with an id may have nothing else
                  rule: '!self.all(x, has(x.id) && has(x.tags))'
              tags:
                additionalProperties:
                  type: string
                description: tags go on the machines and their volumes. Those that
                  Karpenter and Kubernetes set are reserved.
                minProperties: 1
                type: object
                x-kubernetes-validations:
                - message: a tag needs a key
                  rule: self.all(k, k != '')
                - message: the tag eks:eks-cluster-name is reserved
                  rule: self.all(k, k !='eks:eks-cluster-name')
                - message: tags under kubernetes.io/cluster are reserved
                  rule: self.all(k, !k.startsWith('kubernetes.io/cluster') )
                - message: the tag karpenter.sh/nodepool is reserved
                  rule: self.all(k, k != 'karpenter.sh/nodepool')
                - message: the tag karpenter.sh/nodeclaim is reserved
                  rule: self.all(k, k !='karpenter.sh/nodeclaim')
                - message: the tag karpenter.k8s.aws/ec2nodeclass is reserved
                  rule: self.all(k, k !='karpenter.k8s.aws/ec2nodeclass')
              version:
                description: version pins the machines to an OpenShift release, such
                  as 4.23.1. By default they follow the control plane.
                maxLength: 64
                minLength: 5
                type: string
                x-kubernetes-validations:
                - message: write a whole version, such as 4.23.1
                  rule: self.matches('^(0|[1-9]\\d*)\\.(0|[1-9]\\d*)\\.(0|[1-9]\\d*)(?:-((?:0|[1-9]\\d*|\\d*[a-zA-Z-][0-9a-zA-Z-]*)(?:\\.(?:0|[1-9]\\d*|\\d*[a-zA-Z-][0-9a-zA-Z-]*))*))?(?:\\+([0-9a-zA-Z-]+(?:\\.[0-9a-zA-Z-]+)*))?$')
            type: object
          status:
            description: status is what HyperShift resolved the spec to.
            minProperties: 1
            properties:
              capacityReservations:
                description: capacityReservations are those that the terms match.
                items:
                  description: CapacityReservation is one that machines may be launched
                    into.
                  properties:
                    availabilityZone:
                      description: availabilityZone is where it is.
                      maxLength: 64
                      minLength: 1
                      type: string
                    endTime:
                      description: endTime is when it runs out, if it does.
                      format: date-time
                      type: string
                    id:
                      description: id is its ID.
                      maxLength: 256
                      minLength: 1
                      type: string
                    instanceMatchCriteria:
                      description: instanceMatchCriteria is Open or Targeted.
                      enum:
                      - Open
                      - Targeted
                      type: string
                    instanceType:
                      description: instanceType is the kind of machine that it holds.
                      maxLength: 256
                      minLength: 1
                      type: string
                    ownerID:
                      description: ownerID is the AWS account that has it.
                      maxLength: 12
                      minLength: 1
                      type: string
                    reservationType:
                      description: reservationType is Default or CapacityBlock.
                      enum:
                      - Default
                      - CapacityBlock
                      type: string
                    state:
                      description: state is Active, or Expiring once it takes no new
                        machine.
                      enum:
                      - Active
                      - Expiring
                      type: string
                  required:
                  - availabilityZone
                  - id
                  - instanceMatchCriteria
                  - instanceType
                  - ownerID
                  type: object
                maxItems: 100
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              conditions:
                description: conditions are HyperShift's own, and those of the EC2NodeClass.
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
                maxItems: 100
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              releaseImage:
                description: releaseImage is the release that new machines run.
                maxLength: 512
                minLength: 1
                type: string
              securityGroups:
                description: securityGroups are those that the terms match.
                items:
                  description: SecurityGroup is one that machines get.
                  properties:
                    id:
                      description: id is its ID.
                      maxLength: 256
                      minLength: 1
                      type: string
                    name:
                      description: name is its name.
                      maxLength: 256
                      minLength: 1
                      type: string
                  required:
                  - id
                  type: object
                maxItems: 100
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              subnets:
                description: subnets are those that the terms match.
                items:
                  description: Subnet is one that machines may be launched in.
                  properties:
                    id:
                      description: id is its ID.
                      maxLength: 256
                      minLength: 1
                      type: string
                    zone:
                      description: zone is its availability zone.
                      maxLength: 256
                      minLength: 1
                      type: string
                    zoneID:
                      description: zoneID is that zone's ID, which is the same in
                        every account.
                      maxLength: 256
                      minLength: 1
                      type: string
                  required:
                  - id
                  - zone
                  type: object
                maxItems: 100
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              version:
                description: version is that release's version.
                maxLength: 64
                minLength: 1
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
