apiVersion: karpenter.hypershift.openshift.io/v1beta1
kind: OpenshiftNodePool
metadata:
  name: batch
spec:
  limits:
    cpu: 200
  template:
    spec:
      expireAfter: 168h
      nodeClassRef:
        group: karpenter.hypershift.openshift.io
        kind: OpenshiftEC2NodeClass
        name: default
      requirements:
        - key: karpenter.sh/capacity-type
          operator: In
          values: [spot]
