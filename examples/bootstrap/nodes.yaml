# Put in your own cluster's role and discovery tag.
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata:
  name: fips
spec:
  role: example-node-role
  amiFamily: Bottlerocket
  amiSelectorTerms:
    - {owner: amazon, name: bottlerocket-aws-k8s-1.34-fips-x86_64-*}
  subnetSelectorTerms:
    - tags: {karpenter.sh/discovery: example}
  securityGroupSelectorTerms:
    - tags: {karpenter.sh/discovery: example}
---
apiVersion: karpenter.hypershift.openshift.io/v1beta1
kind: OpenshiftNodePool
metadata:
  name: fips
spec:
  limits: {cpu: 64}
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: fips}
      requirements:
        - {key: kubernetes.io/arch, operator: In, values: [amd64]}
