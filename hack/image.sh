#!/usr/bin/env bash
# Writes an OCI archive of each controller to a folder. GOARCH chooses the architecture.
#
#   image.sh FOLDER VERSION
set -euo pipefail
mkdir -p "$1"
folder=$(cd "$1" && pwd)
cd "$(dirname "$0")/.."

architecture=$(go env GOARCH)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
CGO_ENABLED=0 GOOS=linux go build -trimpath -ldflags '-s -w' -o "$scratch/" ./examples/nodepool ./examples/baremetal
for name in nodepool baremetal; do
  GOARCH='' GOOS='' go -C hack/image run . "$scratch/$name" "ironpool-$name:$2" "$architecture" "$folder/ironpool-$name.tar"
  echo "wrote $folder/ironpool-$name.tar"
done
