# For a hosted cluster, where HyperShift chooses the image, and refuses an EC2NodeClass from anyone else.
# With no selector terms, the class gets the cluster's subnets and security groups.
apiVersion: karpenter.hypershift.openshift.io/v1
kind: OpenshiftEC2NodeClass
metadata:
  name: general
spec:
  blockDeviceMappings:
    - deviceName: /dev/xvda
      ebs: {volumeSizeGiB: 120, volumeType: GP3, encrypted: Encrypted}
---
apiVersion: karpenter.hypershift.openshift.io/v1beta1
kind: OpenshiftNodePool
metadata:
  name: general
spec:
  limits: {cpu: 64}
  template:
    spec:
      nodeClassRef: {group: karpenter.hypershift.openshift.io, kind: OpenshiftEC2NodeClass, name: general}
      requirements:
        - {key: kubernetes.io/arch, operator: In, values: [amd64]}
