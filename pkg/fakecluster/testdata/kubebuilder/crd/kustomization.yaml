resources:
  - bases/machines.yaml
patches:
  - path: patches/webhook.yaml
# - path: patches/unused.yaml
