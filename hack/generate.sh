#!/usr/bin/env bash
# Writes every generated file of the tree in the current folder. BIN holds the generators.
set -euo pipefail
: "${BIN:?run make generate}"

module=github.com/ironpool-dev/ironpool
groups=(api/*/v[0-9]*)
groups=("${groups[@]#api/}")
packages=("${groups[@]/#/$module/api/}")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

echo "generating deep copies and CRDs"
rm -f api/crds/*.yaml
"$BIN/controller-gen" object "${packages[@]/#/paths=}"
"$BIN/crdgen" api/crds "${packages[@]}"
"$BIN/controller-gen" object paths=./internal/ec2
"$BIN/crdgen" internal/ec2 ./internal/ec2

echo "generating the table of kinds"
go run ./hack/kindgen

echo "generating apply builders, clients, listers and informers"
go run ./hack/openapi >"$scratch/openapi.json"
rm -rf applyconfiguration clientset listers informers
"$BIN/applyconfiguration-gen" --openapi-schema "$scratch/openapi.json" \
  --output-dir applyconfiguration --output-pkg "$module/applyconfiguration" "${packages[@]}"
"$BIN/client-gen" --clientset-name versioned --input-base "$module/api" "${groups[@]/#/--input=}" \
  --apply-configuration-package "$module/applyconfiguration" \
  --output-dir clientset --output-pkg "$module/clientset"
"$BIN/lister-gen" --output-dir listers --output-pkg "$module/listers" "${packages[@]}"
"$BIN/informer-gen" --versioned-clientset-package "$module/clientset/versioned" --listers-package "$module/listers" \
  --output-dir informers --output-pkg "$module/informers" "${packages[@]}"

echo "generating the fast decoders"
for set in ours karpenter; do
  go run ./hack/decodergen "$set" >"$scratch/decode.go"
  cp "$scratch/decode.go" "internal/fastjson/$set/zz_generated.decode.go"
done

echo "generating the API reference"
"$BIN/crd-ref-docs" --log-level error --source-path api --config hack/api-reference.yaml --renderer markdown --output-path docs/api.md
