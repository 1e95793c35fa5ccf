# The mutations of rich.yaml that the fake cluster judges otherwise than a real server, by that server's version.
all:
  - passes create Pod/rich, drop spec.serviceAccountName
  - passes create Pod/rich, empty spec.serviceAccountName
  - passes create Job/rich, inflate spec.parallelism
  - passes update Job/rich, inflate spec.parallelism
  - passes create Ingress/rich, empty spec.rules[0].http.paths[1].backend.resource.apiGroup
  - passes update Ingress/rich, empty spec.rules[0].http.paths[1].backend.resource.apiGroup
  - passes create StorageClass/rich, repeat allowedTopologies
  - passes update StorageClass/rich, repeat allowedTopologies
"1.37": []
"1.34":
  # Since then an autoscaler with an external metric may go to no replicas.
  - passes create HorizontalPodAutoscaler/rich, empty spec.minReplicas
  - passes update HorizontalPodAutoscaler/rich, empty spec.minReplicas
