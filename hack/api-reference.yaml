processor:
  ignoreTypes: ["^github.com/ironpool-dev/.*List$"]
  ignoreFields: ["TypeMeta$"]
render:
  kubernetesVersion: "1.34"
