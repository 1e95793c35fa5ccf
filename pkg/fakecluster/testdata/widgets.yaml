apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets, shortNames: [wd]}
  versions:
    # Served and deprecated, but not stored: every request is converted, and warned.
    - name: v1beta1
      served: true
      storage: false
      deprecated: true
      subresources:
        status: {}
        scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}
      additionalPrinterColumns:
        - {name: Shape, type: string, jsonPath: .spec.shape}
      schema: &schema
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                replicas: {type: integer, minimum: 0, default: 1}
                size: {type: integer, maximum: 10, description: How big the widget is.}
                shape:
                  type: string
                  x-kubernetes-validations: [{rule: self == oldSelf, message: shape is immutable}]
            status:
              type: object
              properties:
                replicas: {type: integer}
                phase: {type: string, enum: [Ready, Broken]}
    # With no subresources.
    - name: v1
      served: true
      storage: true
      schema: *schema
