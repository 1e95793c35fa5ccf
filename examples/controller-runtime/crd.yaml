apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: teams.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Team, plural: teams}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [cpus, hostType]
              properties:
                cpus: {type: integer, minimum: 1}
                hostType:
                  type: string
                  x-kubernetes-validations: [{rule: self == oldSelf, message: cannot be changed}]
