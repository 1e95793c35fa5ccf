---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: osimagestreams.machineconfiguration.openshift.io
spec:
  group: machineconfiguration.openshift.io
  names:
    kind: OSImageStream
    listKind: OSImageStreamList
    plural: osimagestreams
    singular: osimagestream
  scope: Cluster
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        description: OSImageStream lists the operating systems that a cluster's nodes
          can run. There is one, named "cluster".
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
            description: spec is the administrator's choice.
            properties:
              defaultStream:
                description: |-
                  defaultStream is the stream wanted for pools that ask for none, as a DNS subdomain.
                  Once there is a status, it can only be changed to an available stream.
                maxLength: 253
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: must be a DNS subdomain in lower case, such as rhel-9
                  rule: '!format.dns1123Subdomain().validate(self).hasValue()'
            required:
            - defaultStream
            type: object
          status:
            description: status is what the machine config operator found in the release.
              It is absent until then.
            properties:
              availableStreams:
                description: 'availableStreams are the streams that pools can use:
                  from 1 to 100, each name once.'
                items:
                  description: Stream is one operating system and its images.
                  properties:
                    name:
                      description: name identifies the stream, as a DNS subdomain.
                      maxLength: 253
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: must be a DNS subdomain in lower case, such as rhel-9
                        rule: '!format.dns1123Subdomain().validate(self).hasValue()'
                    osExtensionsImage:
                      description: osExtensionsImage holds the packages that can be
                        layered on osImage.
                      maxLength: 447
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: 'must end in @sha256: and 64 hexadecimal digits'
                        rule: (self.split('@').size() == 2 && self.split('@')[1].matches('^sha256:[a-f0-9]{64}$'))
                      - message: must begin with host[:port][/namespace]/name
                        rule: (self.split('@')[0].matches('^([a-zA-Z0-9-]+\\.)+[a-zA-Z0-9-]+(:[0-9]{2,5})?/([a-zA-Z0-9-_]{0,61}/)?[a-zA-Z0-9-_.]*?$'))
                    osImage:
                      description: osImage holds the kernel and the base system.
                      maxLength: 447
                      minLength: 1
                      type: string
                      x-kubernetes-validations:
                      - message: 'must end in @sha256: and 64 hexadecimal digits'
                        rule: (self.split('@').size() == 2 && self.split('@')[1].matches('^sha256:[a-f0-9]{64}$'))
                      - message: must begin with host[:port][/namespace]/name
                        rule: (self.split('@')[0].matches('^([a-zA-Z0-9-]+\\.)+[a-zA-Z0-9-]+(:[0-9]{2,5})?/([a-zA-Z0-9-_]{0,61}/)?[a-zA-Z0-9-_.]*?$'))
                  required:
                  - name
                  - osExtensionsImage
                  - osImage
                  type: object
                maxItems: 100
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              defaultStream:
                description: defaultStream is the available stream in force for pools
                  that ask for none.
                maxLength: 253
                minLength: 1
                type: string
                x-kubernetes-validations:
                - message: must be a DNS subdomain in lower case, such as rhel-9
                  rule: '!format.dns1123Subdomain().validate(self).hasValue()'
            required:
            - availableStreams
            - defaultStream
            type: object
            x-kubernetes-validations:
            - message: defaultStream must be one of availableStreams
              rule: self.defaultStream in self.availableStreams.map(s, s.name)
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: metadata.name must be 'cluster'
          rule: self.metadata.name == 'cluster'
        - message: spec.defaultStream must be one of status.availableStreams
          rule: self.spec == oldSelf.spec || !has(self.status) || self.spec.defaultStream
            in self.status.availableStreams.map(s, s.name)
    served: true
    storage: true
    subresources:
      status: {}
