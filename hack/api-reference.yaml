processor:
  ignoreTypes: ["(OpenshiftNodePool|BareMetalInstance|OSImageStream)List$"]
  ignoreFields: ["TypeMeta$"]
render:
  kubernetesVersion: "1.34"
