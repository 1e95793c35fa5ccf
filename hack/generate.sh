#!/usr/bin/env bash
# Writes every generated file of the tree in the current folder. BIN holds the generators.
set -euo pipefail
: "${BIN:?run make generate}"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

echo "generating deep copies and CRDs"
rm -f api/crds/*.yaml
"$BIN/controller-gen" object paths=./api/...
"$BIN/crdgen" api/crds ./api/*/v[0-9]*
go -C hack/tools run ./apifacts "$(go list -m -f '{{.Dir}}' k8s.io/api)" apps batch certificates core networking policy rbac storage \
  >internal/server/rules/zz_generated.facts.go
"$BIN/controller-gen" object paths=./internal/server/ec2
"$BIN/crdgen" internal/server/ec2 ./internal/server/ec2

# One file installs the fulfilment controller, so it has a copy of the CRD.
sed -i '/^# make generate writes the rest/q' examples/baremetal/deploy.yaml
cat api/crds/fulfillment.ironpool.dev_orders.yaml >>examples/baremetal/deploy.yaml

echo "generating the table of kinds"
go run ./hack/kindgen

echo "generating apply builders, clients, listers and informers"
go run ./hack/openapi >"$scratch/openapi.json"
hack/generate-clients.sh "$scratch/openapi.json"

echo "generating the fast decoders"
for folder in internal/sdk/fastjson/ours internal/sdk/fastjson/karpenter internal/testing/oddjson/odd; do
  go run ./hack/decodergen "$(basename "$folder")" >"$scratch/decode.go"
  cp "$scratch/decode.go" "$folder/zz_generated.decode.go"
done

echo "generating the API reference"
"$BIN/crd-ref-docs" --log-level error --source-path api --config hack/api-reference.yaml --renderer markdown --output-path docs/reference/api.md

echo "generating the command's reference"
go run ./cmd/ironpool reference >"$scratch/command.md"
cp "$scratch/command.md" docs/reference/command.md
