resources:
- account.yaml
- leader.yaml
